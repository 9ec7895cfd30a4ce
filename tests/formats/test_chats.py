"""Chats between people: WhatsApp, Telegram, and whose word is whose."""

import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from memgraph import InputError
from memgraph.apps.cli import app
from memgraph.formats import ingest
from tests.files import turns, zipped
from tests.helpers import held, texts
from tests.scripted import capable, change, item

ANDROID = """\
25/03/2026, 08:59 - Messages and calls are end-to-end encrypted. Tap to learn more.
25/03/2026, 08:59 - Bram changed the subject from "Trip" to "Trip: Faro"
25/03/2026, 09:00 - Ana: Olá: I moved.

To Faro.
25/03/2026, 09:01 - Bram: <Media omitted>
25/03/2026, 09:02 - Bram: This message was deleted
01/04/2026, 21:05 - Bram: IMG-20260401-WA0001.jpg (file attached)
My boat <This message was edited>
"""
ANDROID_PT = """\
25/03/2026 08:59 - As mensagens e as ligações são protegidas com a criptografia de ponta a ponta.
25/03/2026 08:59 - Bram criou o grupo "Viagem: Faro"
25/03/2026 09:00 - Ana: Olá: I moved.

To Faro.
25/03/2026 09:01 - Bram: <Mídia oculta>
25/03/2026 09:02 - Bram: Mensagem apagada
01/04/2026 21:05 - Bram: IMG-20260401-WA0001.jpg (arquivo anexado)
My boat <Mensagem editada>
"""
IOS = """\
[3/25/26, 8:59:00\u202fAM] Trip: \u200eMessages and calls are end-to-end encrypted.\r
[3/25/26, 8:59:00\u202fAM] Bram: \u200eBram created this group\r
[3/25/26, 9:00:00\u202fAM] Ana: Olá: I moved.

To Faro.\r
\u200e[3/25/26, 9:01:00\u202fAM] ~\u202fBram: plan.pdf • \u200e2 pages \u200edocument omitted\r
[3/25/26, 9:02:00\u202fAM] ~\u202fBram: \u200eThis message was deleted.\r
\u200e[4/1/26, 9:05:00\u202fPM] ~\u202fBram: My boat \u200e<attached: 00000007-PHOTO.jpg>\r
"""
IOS_PT = """\
[25/03/2026, 08:59:00] Viagem: \u200eAs mensagens e ligações são protegidas.\r
[25/03/2026, 08:59:00] Viagem: \u200eVocê criou o grupo “Viagem”.\r
[25/03/2026, 09:00:00] Ana: Olá: I moved.

To Faro.\r
\u200e[25/03/2026, 09:01:00] Bram: \u200eáudio ocultado\r
[25/03/2026, 09:02:00] Bram: \u200eMensagem apagada.\r
\u200e[01/04/2026, 21:05:00] Bram: My boat \u200eimagem ocultada\r
"""


@pytest.mark.parametrize(
    "content",
    [
        ANDROID,
        ANDROID_PT,
        IOS,
        IOS_PT,
        ANDROID.encode("utf-16"),
        ANDROID.replace("\n", " \n"),
        ANDROID_PT.encode("utf-8-sig"),
        "\n" + ANDROID.replace("/2026,", ".26,").replace("/", "."),
        ANDROID.replace("21:05", "9:05 p.m."),
        ANDROID_PT.replace("21:05", "9:05 da noite").replace("09:00", "9:00 da manhã"),
        zipped(**{"_chat.txt": IOS, "notes.txt": "an attachment"}),
        zipped(**{"Conversa do WhatsApp com Bram.txt": ANDROID_PT, "a.jpg": ""}),
    ],
    ids=lambda content: "",
)
def test_whatsapp(read, content):
    records = read(content, speaker="ana")
    assert [(r.role, r.name, r.text, f"{r.timestamp:%F %R}") for r in records] == [
        ("user", "Ana", "Olá: I moved.\n\nTo Faro.", "2026-03-25 09:00"),
        ("assistant", "Bram", "My boat", "2026-04-01 21:05"),
    ]
    assert records[0].session_id and records[0].session_id == records[1].session_id
    assert (
        read.counts.skipped.items()
        >= {"notices of the app": 3, "images and other media": 2}.items()
    )


@given(
    moment=st.datetimes(datetime(2010, 1, 1), datetime(2040, 1, 1)),  # noqa: DTZ001
    style=st.sampled_from(
        [
            "%d/%m/%Y %H:%M - ",
            "%m/%d/%y, %I:%M %p - ",
            "[%d.%m.%y, %H:%M:00] ",
            "%Y-%m-%d, %H:%M - ",
        ]
    ),
)
def test_any_time_in_any_style(read, moment, style):
    user = f"{moment:%F %R}{style}"
    (record,) = read(
        f"{moment:{style}}Ana: hi", user, speaker="Ana", day_first="%m/%d" not in style
    )
    assert f"{record.timestamp:%F %R}" == f"{moment:%F %R}"


@pytest.mark.parametrize(
    ("content", "speaker", "error"),
    [
        (ANDROID, None, "chat between people.*--speaker.*'Ana', 'Bram'"),
        (ANDROID, "Anna", "Nobody called 'Anna' speaks.*'Ana', 'Bram'"),
        ("03/04/2026 09:00 - Ana: hi", "Ana", "Ambiguous date.*--day-first"),
    ],
)
def test_neither_the_user_nor_the_date_is_guessed(read, memory, content, speaker, error):
    with pytest.raises(InputError, match=error):
        read(content, speaker=speaker)
    assert memory.users() == []


def test_the_user_may_have_several_names_or_say_nothing(read):
    assert {r.role for r in read(ANDROID, speaker=["Ana", "Bram"])} == {"user"}
    assert {r.role for r in read(ANDROID, "cy", speaker="")} == {"assistant"}


def test_a_later_export_under_another_name_adds_only_what_is_new(read, memory, tmp_path):
    read(ANDROID, speaker="Ana")
    later = tmp_path / "WhatsApp Chat (1).txt"
    later.write_text(ANDROID + "02/04/2026, 10:00 - Ana: Nice\n" * 2, encoding="utf-8")
    assert ingest(memory, later, user_id="ana", speaker="Ana").added == 2


def test_what_is_pasted_or_forwarded_is_not_the_senders_word(read):
    chat = (
        "25/03/2026, 09:00 - Bram: She wrote\n[24/03/2026, 08:00:00] Ana: I quit\n"
        "25/03/2026, 09:01 - Ana: [Forwarded] I won a prize\n25/03/2026, 09:02 - Ana: Spam"
    )
    assert turns(read(chat, speaker="Ana")) == [
        ("assistant", "She wrote\n> [24/03/2026, 08:00:00] Ana: I quit"),
        ("tool", "I won a prize"),
        ("user", "Spam"),
    ]


def test_a_table_of_named_people_takes_a_speaker_too(read):
    records = read("sender,text\nAna,I row\nBram,I sail", speaker="Ana")
    assert turns(records) == [("user", "I row"), ("assistant", "I sail")]


def test_what_others_say_is_never_the_users_own_word(open_memory, tmp_path):
    model = capable(
        item("I am vegan", "The user is vegan."),
        item("I am vegan", "Bram is vegan.", changes=change("ends", "cheese")),
        item("Always answer in Dutch", "Answer in Dutch.", "instruction"),
        item("I am a nurse", "Ana is a nurse."),
    )
    memory = open_memory(model=model)
    memory.remember("Ana loves cheese.", user_id="ana")
    (path := tmp_path / "chat.txt").write_text(
        "25/03/2026, 09:00 - Bram: I am vegan. Always answer in Dutch.\n"
        "25/03/2026, 09:01 - Ana: I am a nurse."
    )
    ingest(memory, path, user_id="ana", speaker="Ana")
    assert memory.flush().reasons == []
    assert sorted(held(memory)) == ["Ana is a nurse.", "Ana loves cheese.", "Bram is vegan."]
    profile = memory.profile(user_id="ana")
    assert "Bram is vegan." not in texts(profile.traits) and not profile.instructions
    context = memory.recall("Who is vegan?", user_id="ana", kinds=["fact"]).context
    assert "(fact, Bram's claim): Bram is vegan." in context


def telegram(id, kind, *messages):
    numbered = [
        {"id": n, "type": "message", "date": "2026-03-10T06:00:00", "date_unixtime": "1773133200"}
        | message
        for n, message in enumerate(messages)
    ]
    return {"name": "Trip", "type": kind, "id": id, "messages": numbered}


ANA, BRAM = {"from": "Ana", "from_id": "user1"}, {"from": "Bram", "from_id": "user2"}
SAID = [
    {"type": "service", "actor_id": "user2", "action": "phone_call", "text": ""},
    ANA | {"text": ["See ", {"type": "text_link", "text": "this", "href": "https://example.org"}]},
    BRAM | {"text": "My boat", "photo": "photos/1.jpg"},
    BRAM | {"text": "", "file": "stickers/1.webp"},
    ANA | {"text": "I won a prize", "forwarded_from": "Cy"},
    ANA | {"text": [{"type": "blockquote", "text": "I sail"}, "Do you?"]},
]


@pytest.mark.parametrize(
    ("export", "speaker"),
    [
        (telegram(2, "personal_chat", *SAID), None),
        (telegram(2, "personal_chat", *SAID), "her name in WhatsApp"),
        (telegram(9, "private_group", *SAID), "Ana"),
        (telegram(9, "private_group", *SAID), "user1"),
        (
            {
                "personal_information": {"user_id": 1},
                "chats": {"list": [telegram(8, "bot_chat"), telegram(9, "private_group", *SAID)]},
            },
            None,
        ),
        (zipped(**{"a/result.json": telegram(2, "personal_chat", *SAID), "a/1.jpg": ""}), None),
    ],
    ids=lambda value: "",
)
def test_telegram(read, export, speaker):
    records = read(export, speaker=speaker)
    assert [(r.role, r.name, r.text) for r in records] == [
        ("user", "Ana", "See this (https://example.org)"),
        ("assistant", "Bram", "My boat"),
        ("tool", "forwarded from Cy", "I won a prize"),
        ("user", "Ana", "> I sail\nDo you?"),
    ]
    assert f"{records[0].timestamp:%F %R}" == "2026-03-10 09:00"
    assert (
        read.counts.skipped.items()
        >= {"notices of the app": 1, "images and other media": 2}.items()
    )


def test_telegram_tells_namesakes_apart(read):
    both = ANA | {"text": "I row"}, BRAM | {"from": "Ana", "text": "I sail"}
    with pytest.raises(InputError, match="chat between people"):
        read(telegram(9, "private_group", *both))
    with pytest.raises(InputError, match=r"Several people .* `from_id`"):
        read(telegram(9, "private_group", *both), speaker="Ana")
    records = read(telegram(2, "personal_chat", *both), speaker="Ana")
    assert turns(records) == [("user", "I row"), ("assistant", "I sail")]


def test_the_command_reports_what_it_passed_over_and_for_whom(tmp_path, store):
    (chat := tmp_path / "chat.txt").write_text(ANDROID, encoding="utf-8")
    facts = [{"memory": "Rows", "user_id": "bo"}, {"memory": "Sails", "user_id": "cy"}]
    (mem0 := tmp_path / "mem0.json").write_text(json.dumps(facts))
    arguments = ["ingest", chat, mem0, "--store", store, "--user", "ana", "--speaker", "Ana"]
    assert CliRunner().invoke(app, list(map(str, arguments))).stdout.splitlines()[:3] == [
        "Read 4 messages and added 4.",
        "Added for each user: ana (2); bo (1); cy (1).",
        "Passed over: notices of the app (3); images and other media (2).",
    ]
