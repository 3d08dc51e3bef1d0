"""What fields are called, in English. `lexicon` reads these tables. An underscore is a space.

A word belongs to the first entry that lists it. Plurals and endings need not be listed.
"""

#: Stand for several traits. A plain trait is a shape that values may have, `+shape` is one that
#: also speaks for the meaning, `@cue` is a cue, and `&word` adds nothing after it, as in
#: "seller name". An `owner` has fields of its own, a `form` says only how a value is written, and
#: what is `vague` is said of any thing. A shape alone finds what is `evident`, and what is
#: `alone` if a list has only one column of that shape.
TRAITS = {
    "NUMBER": "number count decimal measure",
    "COUNT": "+count number decimal measure year &count &id",
    "MONEY": "+price number count decimal &price &amount",
    "WHEN": "+date time year &time",
    "PARTY": "owner &title &text",
    "PERSON": "+person owner &title &text &user",
    "CODE": "+code number count decimal year isbn gtin postcode phone words name &id",
    "SIZE": "+measure length weight area number count decimal",
}

#: name, or name = its parts | traits | other words for it | words that will do if there is no other
MEANINGS = """
title | evident form vague @heading @main_link @wordy &text | name headline heading
    subject display_name full_name | model term caption
subtitle | evident @under_title &text | sub_heading sub_headline tagline strapline
    alternative_headline | summary
link | link evident form vague @main_link | url href uri permalink canonical web_url html_url
image | image evident form vague @main_image &link | img photo picture pic thumbnail thumb src
    poster cover_image cover_art artwork photograph | cover logo avatar
logo | image &image &link | | image avatar
avatar | image &image &link | profile_picture profile_image portrait headshot | image
website | link @to_elsewhere &link | homepage web www official_site web_address website_address
    | site link
display_url | +url evident &text | visible_url shown_url url_text displayed_url display_link
    shown_link visible_link | domain cite link source website
domain | +url &title | host hostname | display_url site source website cite
price | MONEY evident form @cents | cost prc fee fare our_price your_price asking_price price_tag
    | amount money rent tuition rate bid
old_price = old price | MONEY evident @struck | list_price rrp uvp compare_at_price retail_price
    was_price strikethrough_price recommended_retail_price | del
msrp = regular price | MONEY | srp suggested_retail suggested_price
sale_price = sale price | MONEY evident | offer_price discount_price promo_price | price
price_range | | price_level price_band | price
unit_price = unit price | MONEY | price_per_unit ppu
amount | NUMBER price form | | price total quantity
percent | +percent NUMBER form | percentage pct
discount | +percent alone price measure number count &price &amount &percent | saving save
    you_save off reduction percent_off | sale badge
currency | +currency price evident &id | price_currency currency_symbol ccy
salary | +price number count measure evident &price | pay wage compensation remuneration base_salary
    pay_rate earnings stipend | price rate
rent | MONEY evident | rental pcm | price
sku | CODE evident @own_code | product_code product_id product_number product_no item_number item_no
    item_code item_id article_number article_no art_no stock_number stock_no stock_code
    catalog_number cat_no style_number retailer_item_id | id mpn model
gtin | +gtin isbn code number count &id | ean upc barcode jan_code | isbn
isbn | +isbn isbn evident &id | | gtin
mpn | CODE | part_number part_no manufacturer_part_number mfr_part mfg_part model_number model_no
    | model sku
model | evident @own_code @heading &title &id | | mpn
id | form vague +code evident @own_code | identifier number no nr code ref reference uid uuid pk
    | sku key
docket | CODE evident @own_code | docket_number case_number case_no file_number appeal_number
    case_id docket_no | id
citation | &text | cite_as cite reporter_citation | reference source journal
schedule | &text | timetable | hours time date
doi | +code &id &link
vin | +code &id | vehicle_identification_number chassis_number
brand | PARTY evident @kicker | make marque | manufacturer vendor designer
manufacturer | PARTY evident @kicker @credit | maker mfr mfg made_by manufactured_by
    | brand vendor producer
availability | +availability evident @buy_button &status &text | available avail stock in_stock
    out_of_stock sold_out inventory available_for_sale salable saleable buyable orderable
    can_add_to_cart can_add_to_basket | status
condition | +condition evident &status | item_condition | status
quantity | COUNT | qty | count stock amount
count | COUNT form | num cnt number_of no_of nb counter total_number | total quantity number
rating | +rating +decimal number count percent measure @stars &score | rated stars star_count
    stars_count stargazers stargazers_count star_rating rating_value aggregate_rating review_rating
    review_score user_rating out_of_5 | score grade
score | +count +percent alone rating decimal number measure code words &count | points pts karma
    | votes rating likes result
rank | &id | ranking | position place number level
position | form | pos | occupation rank role title
review_count | COUNT evident @by_stars | reviews ratings rating_count review_total customer_reviews
    | votes review
comments | COUNT prose @fewer | comment_count comment_total | replies comment answers
replies | COUNT @fewer | reply_count responses | comments answers posts
answers | COUNT prose @fewer | answer_count | replies
answer | +prose evident @main_text &text | | text
threads | COUNT @fewer | discussions thread_count topic_count | topics
posts | COUNT @more | post_count messages message_count | replies
views | COUNT @more | view_count hits page_views reads visits viewed plays eye | watchers
likes | COUNT | favorites favourites hearts thumbs_up reactions kudos claps | votes score
votes | COUNT | upvotes vote_count | score likes review_count
citations | COUNT | cited_by citation_count times_cited
downloads | COUNT | download_count installs | hits
followers | COUNT | subscribers fans watchers | members
quote | +prose evident @main_text @heading &text | quotation | text
comment | owner evident @main_text &text | reply | text
review | owner evident @main_text &text | testimonial | text
author | PERSON evident @byline @to_person @by_date @lone_person | by byline writer written_by
    posted_by creator created_by submitted_by started_by opened_by asked_by uploaded_by
    reporter submitter contributor starter asker uploader commenter journalist blogger
    original_poster | user owner artist reviewer
last_author = last author | PERSON @byline @to_person @by_date | last_poster last_post_by | user
user | PERSON @byline @to_person @by_date | username login member nickname nick handle
    screen_name | author owner
reviewer | PERSON @byline @to_person @by_date | reviewed_by | author user
owner | PERSON @to_person | maintainer | author user
artist | PERSON evident @credit | by_artist performer band musician singer | author
director | PERSON @lone_person | directed_by dir
cast | PERSON list | actor starring | stars artist
instructor | PERSON @byline @lone_person | teacher tutor lecturer professor taught_by trainer
    | speaker author faculty
speaker | PERSON @byline @lone_person | presenter | instructor artist author
editor | PERSON | edited_by
judge | PERSON | justice magistrate | author panel
assignee | PERSON | assigned_to assigned
agent | PERSON @lone_name | broker realtor listed_by estate_agent | agency seller company
attorney | PERSON | lawyer counsel
seller | PARTY | sold_by merchant vendor dealer retailer supplier shop_name store_name | store
company | PARTY evident @credit | employer hiring_organization organization organisation firm
    business org works_for | agency institution
agency | PARTY evident @credit | | company department
organizer | PARTY @byline | organiser organized_by hosted_by promoter | host company
institution | PARTY evident @credit | university college school affiliation | company provider
developer | PARTY evident @credit | developed_by studio | author publisher company
publisher | PARTY | published_by imprint publishing_house | source site label
source | PARTY evident @kicker @credit @lone_name | outlet site_name via newspaper
    | publisher site domain provider journal publication display_url
forum | PARTY @lone_name | subforum | board category section
journal | PARTY @lone_name | periodical | publication source venue
department | PARTY | dept division faculty | team category
team | PARTY @lone_name | club squad
date | WHEN evident form @time_tag | dt datetime timestamp when ago dateline calendar | time day
    year
published = publish date | WHEN evident @time_tag @byline | pubdate upload_date published_time
    | year time release_date
updated = update date | WHEN @time_tag | lastmod last_activity modified_time updated_time
    last_active freshness
release_date = release date | WHEN evident @time_tag | premiere air_date aired original_air_date
    | published year
start_date = start date | WHEN evident @time_tag | dtstart
end_date = end date | WHEN @time_tag | dtend valid_through valid_until | deadline
deadline | WHEN &date | due closing_date close_date closes closes_on apply_by apply_before
    response_date | end_date
join_date | WHEN &date | joined date_joined member_since registration_date | registered
birth_date = birth date | WHEN | dob birthday
time | +time date duration measure evident form @time_tag | hour clock | date duration hours
    schedule
year | +year date number count evident form &date | yr model_year vehicle_model_date vintage
    | release_date published
duration | +duration time measure number count evident &time | runtime running_time time_required
    running_length playtime | length time minutes
total_time | +duration time measure number count | ready_in | duration time total
reading_time | +duration measure number count | read_time time_to_read min_read
prep_time | +duration time measure number count | prep preparation_time | preparation
cook_time | +duration time measure number count | cook cooking_time bake_time
hours | | opening_hours opening_times business_hours | open schedule time
location | +place +address evident &title &text | loc where job_location based_in map_marker map_pin
    marker geo place | city address venue region area country
address | +address evident &text | addr adr street street_address postal_address | location
venue | &title @lone_name | | location place stadium theatre theater hall arena
room | &title &id | classroom | location rooms
city | +place &title @lone_name | town locality address_locality municipality | location serves
region | +place &title | province county address_region | state area location
state | &title | | region status
country | +place &title | address_country nation | nationality location
postcode | +postcode code number count &id | zip postal_code postal
latitude | NUMBER | lat
longitude | NUMBER | lng lon
distance | SIZE alone | dist away | miles km
phone | +phone number count code evident @to_phone &id | telephone contact_number tel mobile call ph
    | contact
fax | +phone number count code &id
email | +email email evident @to_email &address | mail mailto | contact
description | +prose evident vague @main_text &text | desc descr about overview synopsis blurb
    | summary text details bio
summary | +prose evident vague @main_text &text | snippet excerpt teaser abstract lead intro dek
    standfirst plot tldr lede extract preview_text text_preview | description text preview
text | +prose evident form @main_text | body content article_body message txt | description summary
    comment review quote
bio | +prose &text | biography | description
definition | +prose evident @main_text &text | meaning def gloss explanation | description text
category | PARTY evident @breadcrumb @to_category @kicker | cat posted_in filed_under
    article_section rubric | section genre type topic breadcrumbs department tags kicker
breadcrumbs | list evident @breadcrumb | crumb breadcrumb_list | category
genre | PARTY &type +genre evident @to_category | | category style tags
cuisine | PARTY &type +cuisine evident @to_category | serves_cuisine food_type type_of_food
    type_of_cuisine | category
section | PARTY evident @kicker @to_category | | category
tags | PARTY list @in_list @to_category | keywords tagged labels hashtags | topics category
topics | PARTY list @in_list @to_category @fewer | | tags threads category
type | vague &title &institution | kind institutional_control | category format
status | vague &text &title | | state availability stage badge outcome
badge | &text @flag | ribbon sticker flag promo_label product_label | label tag status
language | &title | lang in_language
version | +version evident &id | ver latest_version | release
license | +license evident &title &type &id | licence
format | +format evident &type | binding book_format | type
color | &title | colour
material | &title &type | fabric made_of composition
size | +weight +area +length alone | | dimensions area
dimensions | | measurements | size
weight | +weight alone measure number count decimal | wt mass kg lb lbs
height | +length measure number count decimal words | ht
width | +length measure number count decimal
length | | | duration
age | | years_old aged
occupation | | profession designation role | position title
ticker | &id | ticker_symbol stock_symbol | symbol
reputation | NUMBER | | score
job_type | +job_type evident | employment_type contract_type work_type | contract schedule type
level | +level evident &title | difficulty seniority educational_level
bedrooms | COUNT words | bed bd bds br bdrm | rooms
bathrooms | COUNT words | bath ba bth
rooms | COUNT
area | +area alone NUMBER words | floor_size floor_area living_area sq_ft sqft square_feet
    square_footage sq_m sqm m2 ft2 surface | size
ingredients | list @in_list &text | recipe_ingredient
instructions | list +prose @in_list &text | directions method steps | preparation
servings | COUNT words | serves yield makes portions
calories | SIZE &text | kcal cal | energy
pages | COUNT | page_count pp print_length | length
content_rating | +content_rating evident | mpaa_rating mpaa age_rating | rated certificate
    certification
certificate | +content_rating evident | certification | content_rating rated
mileage | SIZE alone | odometer mileage_from_odometer | miles km kms mi
fuel | +fuel evident &type &title
transmission | +transmission evident &type | gearbox
engine | &type &title &size | motor
fuel_economy | NUMBER words | mpg fuel_efficiency fuel_consumption gas_mileage | mileage
drivetrain | &type | drive_type drive_wheel_configuration | drive
body_style | | body_type | type style
audience | | age_group ages suitable_for | age level
credits | NUMBER words | credit_hours ects | units
semester | &title | academic_term | term session
capacity | | seating_capacity | seats
neighborhood | +place &title | neighbourhood district suburb borough | area location
birthplace | +place &title | place_of_birth hometown | birth
nationality | &title | citizenship | country
gender | | sex
industry | PARTY | sector | category
headquarters | +place &title | hq head_office | location
founded | WHEN &date &year | established est founding_date | year
employees | COUNT words | headcount company_size | staff size
priority | &title | prio | severity importance
severity | &title | | priority
box_office | MONEY | gross | revenue
megapixels | | mp effective_pixels | resolution pixels
promotion | &text @flag | special_offer coupon voucher | badge offer discount
pack_size | +weight alone | package_size pack_quantity net_weight | size unit quantity weight
court | PARTY | tribunal | jurisdiction
outcome | | disposition verdict ruling | result decision status
channel | PARTY @byline @lone_name | broadcaster | network author user
platform | &title | operating_system os | system console
floor | | storey | level
parking | | garage car_spaces carport
lot_size | SIZE | land_size land_area plot_size acreage | area
elevation | SIZE | altitude | height
departure | | departs dep | start origin
arrival | | arrives arr | end destination
airline | PARTY | carrier | operator company
experience | | years_of_experience exp | level
specialty | &title | speciality specialization specialisation expertise | category
degree | &type &title | qualification | award level
budget | MONEY | estimated_value contract_value | amount price
attendance | COUNT | attending going rsvps | attendees participants
enrollment | COUNT | enrolment enrolled | students learners
features | list @in_list | amenities highlights facilities | specifications
"""

#: What a user means by these words, which a page uses for other things as well.
AS_ASKED = {"preview": "summary", "publication": "source", "headword": "term", "page": "link"}

#: More meanings with the traits of a PERSON, and no other words for them.
PEOPLE = """
player coach manager doctor narrator translator producer composer chef driver candidate
sponsor inventor architect photographer illustrator designer winner customer buyer
"""

#: Words that narrow a field | how much of a match is left if only the page says so | other words
QUALIFIERS = """
old | -0.8 | was original orig previous prev former before strike struck strikethrough crossed
    crossed_out crossout compare compare_at non_sale line_through
regular | 0.4 | normal standard reg
sale | 0.9 | special discounted reduced promo deal
current | 0.97 | now final actual new
shipping | -0.8 | delivery postage freight
unit | -0.7
per | 0.75
tax | 0.75 | vat
net | 0.4 | excl excluding ex without
min | 0.65 | minimum low lowest from
max | 0.3 | maximum high highest best worst
total | 0.75 | sum overall
average | 0.95 | avg mean aggregate
publish | 0.92 | published publication pub posted created creation added submitted issued listed
    opened reported first_published
release | 0.75 | released launched
update | 0.45 | updated modified edited changed revised last_updated last_modified last_edited
    last_published last_changed
start | 0.8 | begin starting
end | 0.3 | until expires expiry expiration
decide | 0.45 | decided decision
birth | 0.3 | born
first | 0.45 | given
last | 0.45 | latest family
short | 0.8 | brief
long | 0.95 | full complete
related | -0.7 | similar recommended next parent sibling other alternate
"""

#: What a record may be. "Product name" is the name, and a column headed "Product" holds it.
SUBJECTS = """
product prod item article post entry record result listing job vacancy event book film movie show
episode recipe dish course property home house vehicle car case story news paper document doc
thread topic issue ticket question package project repo repository app game album song track video
podcast hotel restaurant place profile page ad offer program programme term word thing blog
report dataset tender notice meeting session talk tour camera posting discussion plugin
"""

#: They say nothing of a value.
FILLERS = """
the a an is has its this s and or value val data field info information detail details meta main
primary display formatted raw rendered string str label list card box wrap wrapper container inner
outer block row col column cell element el node edges attributes props properties fields span div
js ui css widget module component view views_field views_row search og twitter dc dcterms schema
itemprop offers main_entity graph specification grid tile header footer group holder panel
range incl including usd eur gbp
"""

#: What follows them is not what the name is a name of: "date of birth".
PREPOSITIONS = "of in on at for to with as de du des del della di da do der van von"

#: In a class, they say how an element looks.
LOOKS = """
align bold bottom center centre clearfix dark flex float font gray grey green blue red black white
yellow orange hidden icon inline large left light line medium muted nowrap pull right secondary
small top btn button big xs sm md lg xl absolute relative fixed sticky static italic truncate
underline uppercase lowercase capitalize rounded border shadow grow shrink peer tabular nums
transition leading tracking auto none overflow cursor whitespace justify self default bg fit fluid
responsive lazy tooltip clamp semibold danger success warning active visible mobile desktop
ten off break stack unstyled between clear separator slider toggle ellipsis overlay
"""
#: Beside one of the `LOOKS`, these too: "text-muted", "size-large".
ALSO_LOOKS = "text content body size color weight width height type position start end min max"
