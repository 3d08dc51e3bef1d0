"""Scrapy Cloud: what outlives a job, and what a job may emit."""
