"""Telegram Desktop's JSON export, of one chat or of a whole account."""

from collections.abc import Iterator

from memgraph.core.errors import InputError
from memgraph.formats.json_stream import Route
from memgraph.formats.readers.common import MEDIA, NOTICES, Found, Item, Reading, quoted, step
from memgraph.formats.readers.speakers import OTHER, Speakers, visible

_SIGNS = frozenset({"from_id", "actor_id", "date_unixtime", "text_entities"})
_CHAT_LISTS = ("chats", "left_chats")
_MEDIA_KEYS = frozenset({"photo", "file", "poll", "location_information", "contact_information"})
_ONE_TO_ONE = ("personal_chat", "bot_chat", "saved_messages")


def recognises(value: Item) -> bool:
    if any(isinstance(value.get(key), dict) and "list" in value[key] for key in _CHAT_LISTS):
        return True
    messages = value.get("messages")
    return isinstance(messages, list) and any(
        isinstance(own, dict) and "content" not in own and not _SIGNS.isdisjoint(own)
        for own in messages
    )


def read(export: Item, reading: Reading) -> Iterator[Found]:
    if "messages" in export:
        yield from _chat(export, None, (), reading)
        return
    chats = list(_chats(export))
    owner = _id((export.get("personal_information") or {}).get("user_id"))
    for _, chat in chats:
        owner = owner or _owner(chat) or ""
    sections = export.keys() - {*_CHAT_LISTS, "about", "personal_information"}
    reading.skip("sections that are no chats, such as contacts", len(sections))
    for route, chat in chats:
        yield from _chat(chat, owner, route, reading)


def _chats(account: Item) -> Iterator[tuple[Route, Item]]:
    for key in _CHAT_LISTS:
        if key in account:
            for position, chat in enumerate(account[key]["list"]):
                yield (step(account, key), step(account[key], "list"), position), chat


def _chat(chat: Item, owner: str | None, route: Route, reading: Reading) -> Iterator[Found]:
    """`owner` is the id of the user, where the whole account has told it."""
    owner = owner or _user(chat, reading.speakers)
    if owner:
        reading.speakers.settle()
    session = f"telegram:{chat.get('id') or chat.get('name')}"
    for position, message in enumerate(chat["messages"]):
        with reading.one_message():
            if text := _words(message, reading):
                item = _speaker(message, owner, reading.speakers) | {
                    "id": f"{session}:{message['id']}",
                    "content": text,
                    # `date` is the time on the exporting computer, with no zone.
                    "timestamp": message.get("date_unixtime") or message["date"],
                    "session_id": session,
                    "metadata": {"title": chat["name"]} if chat.get("name") else None,
                }
                yield Found(item, (*route, step(chat, "messages"), position))


def _words(message: Item, reading: Reading) -> str:
    if message.get("type") == "service":
        reading.skip(NOTICES)
        return ""
    text = _text(message.get("text") or "")
    if not _MEDIA_KEYS.isdisjoint(message):
        reading.skip(MEDIA)
    elif not text:
        reading.skip("messages without text")
    return text


def _speaker(message: Item, owner: str | None, speakers: Speakers) -> Item:
    name, id = _name(message), _id(message.get("from_id"))
    if "forwarded_from" in message:  # like a document, it is not the word of who sent it on
        return {"role": "tool", "name": f"forwarded from {message['forwarded_from'] or 'someone'}"}
    if owner:
        return {"role": "user" if id == owner else OTHER, "name": name}
    return {"role": speakers.role(name, id), "name": name}


def _user(chat: Item, speakers: Speakers) -> str | None:
    """The user's id. Names may be shared, and the caller's word goes before the file's."""
    senders = _senders(chat)
    named = [
        id
        for id, name in senders.items()
        if any(map(speakers.is_user, (name, id, f"user{id}")))  # as the file spells an id
    ]
    owner = _owner(chat)
    if not named or owner in named:
        return owner
    if len(named) > 1:
        raise InputError(
            f"Several people in this chat fit that speaker: {', '.join(named)}. "
            "Give --speaker the user's `from_id`."
        )
    return named[0]


def _owner(chat: Item) -> str | None:
    """A chat of two has the id of the other side, so whoever else writes in it exported it."""
    if chat.get("type") not in _ONE_TO_ONE or not chat.get("id"):
        return None
    senders = set(_senders(chat))
    if chat["type"] != "saved_messages":
        senders.discard(_id(chat["id"]))
    return senders.pop() if len(senders) == 1 else None


def _senders(chat: Item) -> dict[str, str]:
    """Their names, by id."""
    sent = (own for own in chat["messages"] if isinstance(own, dict) and own.get("from_id"))
    return {_id(own["from_id"]): _name(own) for own in sent}


def _id(value: object) -> str:
    return str(value or "").removeprefix("user")


def _name(message: Item) -> str:
    return visible(str(message.get("from") or "")) or str(message.get("from_id") or "someone")


def _text(text: str | list[str | Item]) -> str:
    return text if isinstance(text, str) else "".join(map(_piece, text)).strip()


def _piece(piece: str | Item) -> str:
    if isinstance(piece, str):
        return piece
    if piece.get("type") == "blockquote":
        return f"\n{quoted(piece['text'])}\n"
    return f"{piece['text']} ({piece['href']})" if piece.get("href") else str(piece["text"])
