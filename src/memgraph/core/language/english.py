"""English."""

import re
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

from memgraph.core.language.interface import Calendar, Language, numbered, word_set

# Snowball only strips endings, and questions use the base form where answers use the past.
_IRREGULAR = {
    form: forms.split("/")[0]
    for forms in """
        eat/ate/eaten become/became begin/began/begun break/broke/broken bring/brought build/built
        buy/bought catch/caught child/children choose/chose/chosen come/came draw/drew/drawn
        drink/drank/drunk drive/drove/driven fall/fell/fallen feed/fed feel/felt fight/fought
        find/found fly/flew/flown foot/feet forget/forgot/forgotten get/got/gotten give/gave/given
        go/went/gone/goes grow/grew/grown hear/heard hold/held keep/kept know/knew/known lead/led
        learn/learnt leave/left lose/lost make/made man/men meet/met pay/paid ride/rode/ridden
        run/ran say/said see/saw/seen sell/sold send/sent shoot/shot sing/sang/sung sit/sat
        sleep/slept speak/spoke/spoken spend/spent steal/stole/stolen swim/swam take/took/taken
        teach/taught tell/told think/thought throw/threw/thrown tooth/teeth wear/wore/worn win/won
        woman/women write/wrote/written
    """.split()
    for form in forms.split("/")[1:]
}
_IRREGULAR_PAST = sorted(_IRREGULAR.keys() - word_set("goes children men women feet teeth"))
_snowball = SnowballStemmer("english").stem_word


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    return str(_snowball(_IRREGULAR.get(word, word)))


_DAY = "<day>(?:st|nd|rd|th)?"
_THEN_YEAR = "(?:,? ?(?:of )?<year>)"
_IN = "(?:in|during|of|since|early|late|mid|last|this)[- ]"
_AMOUNT = "<count>(?: of)? <unit>"
# "Their last year at school" and "the next week" do not count from today.
# "I saw her last week" does.
_OWNERS = ("my", "his", "our", "your", "their", "its", "in her", "during her", "is her", "was her")
_STEP = "".join(rf"(?<!\b{owner} )" for owner in _OWNERS) + r"(?!(?<=\bthe )(?:last|next) )<step>"

_CALENDAR = Calendar(
    months=numbered(
        "january february march april may june july august september october november december"
    ),
    short_months=numbered("jan feb mar apr may jun jul aug sep/sept oct nov dec"),
    weekdays=numbered("monday tuesday/tues wednesday thursday/thurs friday/fri saturday sunday", 0),
    counts=numbered(
        "a/an/one two/couple three/few four/several five six seven eight nine ten eleven twelve"
    ),
    units={
        unit + plural: unit
        for unit in ("day", "week", "weekend", "month", "year")
        for plural in ("", "s")
    },
    named_days={
        "day before yesterday": -2,
        "yesterday": -1,
        "last night": -1,
        "today": 0,
        "tonight": 0,
        "this morning": 0,
        "this afternoon": 0,
        "this evening": 0,
        "tomorrow": 1,
        "day after tomorrow": 2,
    },
    steps=numbered("last/past this next/coming", -1) | {"this past": -1, "this coming": 1},
    rules=[
        ("calendar", r"on (?P<day>\d\d?)(?P<swap>/)(?P<month>\d\d?)"),
        ("calendar", f"{_DAY} (?:of )?<month>{_THEN_YEAR}?"),
        ("calendar", f"<month> (?:the )?{_DAY}{_THEN_YEAR}?"),
        ("calendar", f"<month>{_THEN_YEAR}"),
        ("calendar", f"{_IN}<full_month>(?!['’]s)"),
        ("calendar", f"(?:{_IN}|summer |winter |spring |fall |autumn )<year>"),
        ("named_day", "<named_day>"),
        ("counted", f"(?:a )?{_AMOUNT} (?:ago|back)"),
        ("counted", f"(?P<ahead>in) {_AMOUNT}"),
        ("counted", f"(?P<span>last|past) {_AMOUNT}"),
        ("counted", r"(?<=\bthe )(?P<span>past) (?!weekend)<unit>"),
        ("weekday", rf"{_STEP} <weekday>(?! of\b)"),
        ("stepped", rf"{_STEP} (?!(?:days?|weeks|months|years)\b)<unit>(?! of\b)"),
    ],
)

_HEADINGS = {
    "content": "content text message body",
    "role": "role",
    "type": "type",
    "name": "name speaker sender author from",
    "timestamp": "timestamp datetime createdat created sent sentat",
    "date": "date",
    "time": "time",
    "session_id": "sessionid session conversationid conversation threadid thread",
    "agent_id": "agentid agent",
    "user_id": "userid",
    "id": "id messageid",
}

ENGLISH = Language(
    name="English",
    stop_words=word_set("""
        a about after again all also am an and any are as at be because been before being both but
        by can could d did didn do does doesn doing don during each for from had has have having he
        her here hers herself him himself his how i if in into is isn it its itself just ll m me
        might more most much my myself no nor not of off on once only or other our ours out over re
        s same she should so some such t than that the their theirs them themselves then there
        these they this those through to too until up us ve very was wasn we were what when where
        which while who whom whose why will with would you your yours yourself
    """),
    borrowed=word_set("a also am an as d do has he in m me no on s so t ve was will"),
    stemmers=(_stem,),
    calendars=(_CALENDAR,),
    date_lead=re.compile(r"^(?:(?:on|by|until|since|the) )+"),
    coming=("next {}",),
    gone=("last {}",),
    vague_counts={"couple": (2, 3), "few": (2, 6), "several": (3, 9)},
    either_week=word_set("next"),
    bare_weekday=re.compile(r"\bon ((?:mon|tues|wednes|thurs|fri|satur|sun)day)\b(?! the \d)"),
    before_estimate=re.compile(r"\b(?:about|around|roughly|almost|nearly|over|than|maybe|like) $"),
    before_duration=re.compile(r"\b(?:can|could|would|how|times|once|twice|takes?|[a-z]{3,}ed)\b"),
    before_figure_of_speech=re.compile(
        r"\b(?:(?:feels?|felt|seem\w*|just) like(?: only| just)?|(?:like|as if|as though) "
        r"(?:it|there)\S*(?: \w+){0,2}|\w*(?:n['’]t|not) born|no|a (?:better|brighter)) $"
    ),
    tells_past=re.compile(
        rf"\b(?:was|were|had|did|(?:i|we|s?he|they)(?: \w+)? "
        rf"(?:[a-z]+[^e ]ed|{'|'.join(_IRREGULAR_PAST)}))(?:n['’]t)?\b"
    ),
    tells_future=re.compile(
        r"\b(?:will|ll|shall|gonna|going to|(?:am|is|are|m|re) \w+ing|let['’]s|due|see you|"
        r"plan\w*|schedul\w+|book\w+|reserv\w+|(?:need|have|want)s? (?:to|an?)|(?:is|are) on)\b"
    ),
    first_person=word_set("i me my mine myself we us our ours"),
    first_singular=word_set("i my me mine"),
    second_person=word_set("you your yours yourself"),
    user_names=frozenset({"i", "me", "user", "the user"}),
    the_user=re.compile(r"\b(?:the )?user\b(?:['’]s)?", re.IGNORECASE),
    role_names={"user": "user", "assistant": "assistant"},
    speaking_as=("I", "my"),
    company_suffixes=word_set("inc ltd llc corp gmbh plc"),
    small_talk=word_set("""
        ah awesome bye cheers cool day evening fine good goodbye got great ha haha hello help hey hi
        hmm later lol lot morning afternoon nice night oh ok okay perfect please right see soon
        sounds talk thank thanks thx today tomorrow understood welcome well wow going get anything
        else
    """),
    pleasantries=re.compile(r"\bof course\b"),
    yes_or_no=word_set("yes yeah yep sure correct exactly no nope never"),
    names_a_place=re.compile(r"\b(?:to|in|from) [A-Z]"),
    conjunctions=word_set("but and"),
    announces_paste=re.compile(
        r"\b(?:(?:this|that|the|an?|his|her|their) (?:\w+ )?"
        r"(?:e-?mail|mail|message|letter|page|article|post|text|document|memo|transcript)|"
        r"wrote|writes|says|sent|forwarded|pasted|summari[sz]e|translate|proofread)\b"
    ),
    asks_to_forget=re.compile(
        r"(?<!n't )(?<!not )(?<!never )(?<!\bi )"
        r"\b(?:forget|erase|delete) (?:that|what|all|everything)\b"
    ),
    plain_forget=re.compile(
        r"\W*(?:(?:ok|okay|actually|and|also|please|(?:can|could|would) you),? )*forget "
        r"(?:that (?=i\b|my\b)|(?:what|everything|all) (?:that )?i(?:['’]ve| have)? "
        r"(?:said|told you|mentioned) about )"
    ),
    asks_to_gather=re.compile(
        r"\b(?:how (?:many|much|often)|summar|recap|overview|in (?:all|total|what order|order)|"
        r"total|altogether|list\b|all (?:the|my|of)|every|timeline|sequence|chronolog|so far|"
        r"add (?:\w+ )?up\b|sum\b|count\b)"
    ),
    asks_to_resume=re.compile(
        r"\b(?:le(?:ft|ave) off|where were we|"
        r"(?:last|previous) (?:time|chat|conversation|session))\b"
    ),
    resuming_words=re.compile(
        r"\b(?:continue|carry|pick|resume|let|le(?:ft|ave)|last|previous|time|chat\w*|"
        r"conversation|session|discuss\w*|talk\w*|work\w*|cover\w*|remind|remember|recap)\b"
    ),
    leans_back=re.compile(
        r"^\W*(?:and|what about|how about|why)\b|"
        r"\b(?:he|she|it|they|him|her|his|them|their|that|those|there)\b"
    ),
    points_back=re.compile(r"\b(?:it|they|them|he|she|him)\b|^\W*(?:that|this|those|these)\b"),
    tells_lasting=re.compile(
        r"\b(?:i|we)\b(?:['’]\w+)?(?: [\w'’]+){0,4}? "
        r"(?:prefer|rather|(?<!d )like|dislike|love|hate|enjoy|avoid|refuse|stand|fan|always|never|"
        r"only|usually|allergic|intolerant|vegan|vegetarian|afraid|cannot|(?:do|ca|wo)n['’]t)\b|"
        r"\bmy (?:favou?rite|allerg|diet)"
    ),
    tells_wish=re.compile(r"(?:^|[.!] |please )(?:always|never(?! mind)|from now on)\b"),
    asks_help=re.compile(
        r"\b(?:suggest|recommend|advi[cs]e|tips|ideas?|help|should|best|good|"
        r"(?:can|could|would|do) you|(?:can|could) (?:i|we))\b|"
        r"^\W*(?:please )?(?:plan|find|give me|pick|choose|book|order)\b"
    ),
    asks_of_both=re.compile(r"\b(?:(?:did|have|had) we|we \w+[^e]ed)\b"),
    asks_own_past=re.compile(r"\b(?:(?:did|have|had|was|were) (?:i|we)|remind|remember)\b"),
    asks_when=re.compile(r"^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|date|day)\b"),
    asks_name=re.compile(r"\b(?:where|who|which|names?|called)\b"),
    asks_assistant=re.compile(
        r"\b(?:(?:did|had) you|you (?:\w+ed|said|told|gave|wrote|made|sent|taught|found)|"
        r"your (?:advice|answer|suggestions?|recommendations?|explanation)|the assistant)\b"
    ),
    asks_personal=re.compile(
        r"\b(?:my|our|mine|about me|(?:did|have|had|am|was|were) (?:i|we)|"
        r"(?:what|where|who|when|which \w+) do (?:i|we)|what happened|remember|remind|we \w+ed)\b"
    ),
    asks_past=re.compile(
        r"\b(?:before|previous(?:ly)?|formerly|former|used? to|earlier|originally|ever|"
        r"in the past|back then)\b|^\W*(?:where|who|what|which \w+) did \w+ (?:live|work)\b"
    ),
    rewrites={
        r"\bcan(?:not|['’]t)\b": "can not",
        r"\bwon['’]t\b": "will not",
        r"n['’]t\b": " not",
        r"\bno longer\b": "not",
        r" any ?more\b(?=\W*$)": "",
    },
    fillers=word_set("also really still currently"),
    asides=word_set("now actually instead"),
    name_particles=word_set("of the upon"),
    denials=word_set("not never"),
    auxiliaries=word_set("do does"),
    negations=word_set("no not never nor neither without nothing"),
    absence=word_set("without"),
    past_tense=re.compile(rf"ed\b|\b(?:did|{'|'.join(_IRREGULAR_PAST)})\b"),
    articles=word_set("the a my i"),
    changes=word_set("""
        abandoned actually again anymore became broke called cancelled canceled changed dislike
        dislikes divorced dropped ended finished fixed forget former gave gone hate hates healed
        instead left longer moved now postponed quit recovered replaced rescheduled resigned retired
        sold stopped switched
    """),
    additions=word_set("also too second another additionally"),
    accumulating=word_set("""
        like likes love loves enjoy enjoys hate hates dislike dislikes use uses own owns has have
        play plays speak speaks know knows want wants plan plans will eat eats read reads allergic
    """),
    light_verbs=word_set("go going get"),
    number_words=word_set("""
        ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty
        thirty forty fifty sixty seventy eighty ninety hundred thousand million dozen
    """),
    # "Can you book my wife Bea a table?" tells something; "Is Lisbon sunny?" does not.
    yes_no_question=re.compile(
        r"(?:is|are|was|were|does|do|did|should) (?!.*\b(?:my|our|mention|tell|know)\b)[^,]*\?"
    ),
    someone_elses=(r"<who>['’]s (?!name)", "^my "),
    predicate_cues={
        "lives_in": r"\b(?:liv|mov|resid|based|home|settl|relocat|stay)",
        "works_at": r"\b(?:work|job|employ|join|hired|start|at\b)",
        "married_to": r"\b(?:marri|wife|husband|spouse|wed)",
        "has_role": "",
    },
    single_valued=word_set("""
        lives_in works_at has_plan has_name has_age has_status married_to reports_to born_in
        located_in
    """),
    contact_details=word_set("has_email has_phone has_address"),
    chat_attachments=(
        r"<(?:attached: [^<>\n]+|[\w ]{1,30} omitted)>",
        r"^.{1,250} \(file attached\)$",
        r"(?:^.{1,250} • .{1,30})?"
        r"\b(?:image|video|audio|sticker|GIF|document|Contact card) omitted$",
    ),
    chat_placeholders=(
        r"(?:This message was deleted(?: by admin.*)?|You deleted this message)\.?",
        r"Missed (?:group )?(?:voice|video) call",
        r"Waiting for this message.*",
        r"Messages (?:and calls are|to this \w+ are now secured with) end-to-end encrypt.*",
        "(?-i:null)",
    ),
    chat_edited=("<This message was edited>",),
    chat_forwarded=(r"\[Forwarded\]",),
    parts_of_day={
        "am": 0,
        "pm": 12,
        "a m": 0,
        "p m": 12,
        "in the morning": 0,
        "in the afternoon": 12,
        "in the evening": 12,
        "at night": 18,
    },
    vague_file_names=word_set("""
        daily diary index journal log memories memory new note notes readme text untitled user
    """),
    headings={heading: field for field, all in _HEADINGS.items() for heading in all.split()},
    password_labels=(
        "pass(?:word|phrase)",
        "(?<!etc/)passwd",
        r"(?:\b|_)pwd",
        "(?:db|sql|pg|redis|smtp|mail|ftp|ssh|wifi|admin|root|user|auth|login|default)_pass",
    ),
    vague_password_labels=("_pass",),
    key_labels=("(?:api|secret|access|private|account|signing)[ _-]?key", "secret", "token"),
    cursor_labels=("page", "paging", "pagination", "next", "continuation", "sync", "cursor"),
    id_labels=("order", "invoice", "tracking", "ticket", "serial", "imei", "ref"),
    phone_labels=("phone", "mobile", "cellular", "whatsapp", "call me"),
    label_links=("for(?: my| the| our)?",),
    label_verbs=("is", "was"),
    placeholders=tuple(
        """
        string required optional none null undefined true false password pass
        unchanged incorrect invalid wrong expired missing empty hidden redacted
        """.split()
    ),
    fill_in_words=("your", "here", "placeholder"),
    sayings={
        "no answer": "I don't know. Memory does not hold the answer.",
        "no support": "I don't know. No memory supports an answer.",
        "someone else": "I don't know. Memory holds that only for {name}.",
    },
)
