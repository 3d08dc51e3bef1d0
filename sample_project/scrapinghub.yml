project: 12345  # your project's number
stack: scrapy:2.18-20260824
requirements:
  file: requirements.txt
