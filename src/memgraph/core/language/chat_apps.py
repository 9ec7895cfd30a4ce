"""What WhatsApp itself writes into an export, in languages that have no file of their own."""

from memgraph.core.language.interface import Language

_LEFT_OUT = "ausgeschlossen|weggelassen|omitid[oa]s?|omis|omess[io]|weggelaten|absente?"

CHAT_APPS = Language(
    chat_attachments=(
        r"<(?:Anhang|adjunto|pièce jointe|allegato|bijlage) ?: [^<>\n]+>",
        rf"<[\w ]{{1,30}} (?:{_LEFT_OUT})>",
        r"^.{1,250} \((?:Datei angehängt|archivo adjunto|fichier joint|file allegato"
        r"|bestand bijgevoegd)\)$",
        r"(?:^.{1,250} • .{1,30})?\b(?:Bild|imagen?|Video|Audio|Sticker|GIF|Dokument|documento"
        r"|Kontaktkarte|Tarjeta de contacto) (?:weggelassen|ausgelassen|omitid[oa])$",
    ),
    chat_placeholders=(
        r"(?:Diese Nachricht wurde|Du hast diese Nachricht) (?:von .{1,60} )?gelöscht\.?",
        r"Verpasster (?:Gruppen-?)?(?:Sprach|Video)anruf|Warte auf diese Nachricht.*",
        r"Nachrichten und Anrufe sind Ende-zu-Ende-verschlüsselt.*",
        r"(?:Se eliminó este mensaje|Eliminaste este mensaje|Este mensaje fue eliminado)\.?",
        r"(?:Llamada(?: de voz)?|Videollamada)(?: grupal)? perdida|Esperando (?:el|este) mensaje.*",
        r"Los mensajes y las llamadas están cifrados de extremo a extremo.*",
        r"(?:Ce message a été supprimé|Vous avez supprimé ce message)\.?",
        r"(?:Questo messaggio è stato eliminato|Hai eliminato questo messaggio)\.?",
        r"(?:Dit bericht is verwijderd|(?:U|Je) hebt dit bericht verwijderd)\.?",
        r"Appel (?:vocal|vidéo) manqué|(?:Chiamata vocale|Videochiamata) persa",
    ),
    chat_edited=(
        r"<(?:Diese Nachricht wurde bearbeitet|Se editó este mensaje|Ce message a été modifié"
        r"|Questo messaggio è stato modificato|Dit bericht is bewerkt)\.?>",
    ),
    chat_forwarded=(r"\[(?:Weitergeleitet|Reenviado)\]",),
    parts_of_day={
        **{"morgens": 0, "vorm": 0, "mittags": 11, "nachm": 12, "abends": 12, "nachts": 18},
        **{"de la madrugada": 0, "de la manana": 0, "de la tarde": 12, "de la noche": 18},
    },
)
