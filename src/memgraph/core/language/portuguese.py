"""Portuguese."""

import re
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

from memgraph.core.language.interface import Calendar, Language, numbered, word_set

_PLURALS = (("oes", "ao"), ("aes", "ao"), ("ns", "m"), ("ais", "al"), ("eis", "el"), ("s", ""))
# Snowball only strips endings, and a question asks "fez" where the answer says "fiz".
_IRREGULAR = {
    form: forms.split("/")[0]
    for forms in """
        fazer/faco/fiz/fez/fizemos/fizeram/feito dizer/digo/disse/disseram/dito
        ter/tive/teve/tivemos/tiveram ver/vejo/vi/viu/vimos/viram dar/dou/dei/deu/deram
        vir/venho/vem/vim/veio/vieram querer/quis/quiseram saber/sei/soube/souberam
        poder/posso/pude/puderam trazer/trago/trouxe/trouxeram ler/leio/li/leu/leram
        pedir/peco ouvir/ouco perder/perco dormir/durmo sentir/sinto seguir/sigo
        preferir/prefiro sugerir/sugiro conseguir/consigo escrever/escrito
        manter/mantenho/mantem/mantive/manteve
    """.split()
    for form in forms.split("/")[1:]
}
# A spelling that only keeps a sound: "fiquei" is of "ficar".
_RESPELT = (("quei", "cei"), ("guei", "gei"))
_snowball = SnowballStemmer("portuguese").stem_word


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    """Marked with a tilde, so that "care" never meets the English "car"."""
    word = _IRREGULAR.get(word, word)
    for spelt, regular in _RESPELT:
        if word.endswith(spelt):
            word = word.removesuffix(spelt) + regular
    # Snowball knows these endings by their accents, which folding has removed.
    for plural, singular in _PLURALS:
        if word.endswith(plural) and len(word) > max(3, len(plural)):
            word = word.removesuffix(plural) + singular
            break
    return f"{_snowball(word[:-3] + 'ção' if word.endswith('cao') else word)}~"


_STOP_WORDS = word_set("""
    a agora ao aos aquela aquele aquilo as ate com como da das de dela delas dele deles depois do
    dos e ela elas ele eles em entre era eram essa essas esse esses esta estao estas estava este
    estes estou eu foi foram fui ha isso isto ja la lhe mais mas me mesmo meu meus minha minhas
    muito na nao nas nem no nos nossa nosso num numa o onde os ou para pela pelas pelo pelos por
    porque pra quais qual quando quanto que quem se sem ser seu seus so sobre sou sua suas tambem
    te tem tenho ter teu tinha tu tua um uma vai voce voces vou
""")

_THEN_YEAR = "(?:,? ?(?:de )?<year>)"
_IN = "(?:em|de|desde|durante)[- ]"
_AMOUNT = "<count> <unit>"
_AFTER = "(?P<step>passad[oa]|retrasad[oa]|que vem)"
# "Seu último ano" and "o último ano da escola" do not count from today.
_OWNERS = ("meu", "minha", "seu", "sua", "nosso", "nossa")
_STEP = "".join(rf"(?<!\b{owner} )" for owner in _OWNERS) + r"(?!ultim[oa] \S+ d[aeo]\b)<step>"
# "Essa segunda opção" is an ordinal, so a weekday that is also one must end its phrase.
_ENDS_PHRASE = rf"(?! (?!(?:{'|'.join(sorted(_STOP_WORDS))})\b)[a-z])"

_CALENDAR = Calendar(
    months=numbered(
        "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro"
    ),
    short_months={"jan": 1, "fev": 2, "mar": 3, "abr": 4, "mai": 5, "jun": 6, "jul": 7, "nov": 11},
    weekdays=numbered("segunda terca quarta quinta sexta sabado domingo", 0),
    counts=numbered(
        "um/uma dois/duas tres/uns/alguns/algumas quatro cinco seis sete oito nove dez onze doze"
    ),
    units={
        "dia": "day",
        "dias": "day",
        "semana": "week",
        "semanas": "week",
        "fim de semana": "weekend",
        "final de semana": "weekend",
        "mes": "month",
        "meses": "month",
        "ano": "year",
        "anos": "year",
    },
    named_days={"anteontem": -2, "ontem": -1, "hoje": 0, "amanha": 1, "depois de amanha": 2},
    steps={"que vem": 1}
    | numbered(
        "retrasado/retrasada passado/passada/ultimo/ultima "
        "este/esta/esse/essa/neste/nesta/nesse/nessa proximo/proxima",
        start=-2,
    ),
    rules=[
        ("calendar", r"(?:em|dia) (?P<day>\d\d?)(?P<swap>/)(?P<month>\d\d?)"),
        ("calendar", f"<day>o? (?:de )?<month>{_THEN_YEAR}?"),
        ("calendar", f"<month>{_THEN_YEAR}"),
        ("calendar", f"{_IN}<full_month>"),
        ("calendar", f"{_IN}<year>"),
        ("named_day", "<named_day>"),
        ("counted", f"{_AMOUNT} atras"),
        ("counted", f"ha {_AMOUNT}"),
        # "Faz 90 anos em junho" is a birthday. An earlier rule has blanked its date with NULs.
        ("counted", rf"faz {_AMOUNT}(?! \x00| (?:em|n[oa]|nest[ea])\b)"),
        ("counted", f"(?P<ahead>daqui a) {_AMOUNT}"),
        ("counted", f"(?P<span>ultim[oa]s) {_AMOUNT}"),
        ("weekday", f"{_STEP} <weekday>(?:[- ]feira|(?<=terca|abado|mingo)|{_ENDS_PHRASE})"),
        ("weekday", f"<weekday>(?:[- ]feira)? {_AFTER}"),
        ("stepped", f"<unit> {_AFTER}"),
        ("stepped", rf"{_STEP} (?!dias?\b)<unit>"),
    ],
)

_HEADINGS = {
    "content": "conteudo texto mensagem",
    "role": "papel",
    "type": "tipo",
    "name": "nome remetente autor de",
    "timestamp": "datahora",
    "date": "data",
    "time": "hora",
    "session_id": "sessao conversa",
    "agent_id": "agente",
}

PORTUGUESE = Language(
    name="português",
    stop_words=_STOP_WORDS,
    borrowed=word_set("""
        a as como da das de do dos e entre era esta estas este fui ha ja la mais mas me na no nos o
        os ou para por porque quando quanto que se ser so sobre sua te tu tua um
    """),
    stemmers=(_stem,),
    calendars=(_CALENDAR,),
    day_first=True,
    date_lead=re.compile(r"^(?:na|no|ate|desde) (?:dia )?"),
    written_stamp=re.compile(r"(?P<day>\d\d? de \w+)\.?(?P<year> de \d{4}),?(?: às)?"),
    coming=("próxima {}",),
    gone=("{} passada",),
    vague_counts=dict.fromkeys(("uns", "alguns", "algumas"), (2, 6)),
    either_week=frozenset({"que vem"}),
    bare_weekday=re.compile(
        r"\bn[oa] (segunda|terca|quarta|quinta|sexta|sabado|domingo)"
        rf"(?:[- ]feira|(?<=terca|abado|mingo)\b|\b{_ENDS_PHRASE})"
    ),
    before_estimate=re.compile(r"\b(?:cerca de|mais de|quase|uns|umas|talvez) $"),
    before_figure_of_speech=re.compile(
        r"\b(?:parece que foi|como se (?:fosse|nao houvesse)|nao nasci|o) $"
    ),
    tells_past=re.compile(
        r"\b(?:fui|foi|fomos|foram|fiz|fez|tive|teve|estive|estava|vi|comi|"
        r"(?!estou\b)[a-z]{3,}(?:ei|ou|iu|aram))\b"
    ),
    tells_future=re.compile(
        r"\b(?:vou|vai|vamos|vao|sera|tenho|temos|preciso|quero|e n[oa]|"
        r"(?:marc|marqu|agend|reserv)\w+)\b"
    ),
    first_person=word_set("eu meu meus minha minhas mim comigo nosso nossa nossos nossas"),
    first_singular=word_set("eu meu minha meus minhas"),
    second_person=word_set("voce voces vc teu tua seu sua"),
    user_names=frozenset({"eu", "usuario", "usuaria", "o usuario", "a usuaria"}),
    the_user=re.compile(r"\b(?:[oa] )?usu[aá]ri[oa]\b", re.IGNORECASE),
    role_names={"usuario": "user", "usuaria": "user", "assistente": "assistant"},
    verb_of_self=re.compile(
        r"\b(?:estou|sou|vou|tenho|fui|fiz|tive|estive|quero|preciso|posso|gosto|acho|"
        r"to [a-z]+ndo|a gente|[a-z]{3,}(?:ei|amos|emos|imos))\b"
    ),
    speaking_as=("eu", "meu"),
    respoken={
        **dict.fromkeys(("o eu", "a eu"), "eu"),
        **dict.fromkeys(("do eu", "de eu"), "meu"),
        **dict.fromkeys(("ao eu", "à eu", "pro eu", "pra eu", "para eu"), "para mim"),
        **dict.fromkeys(("pelo eu", "pela eu", "por eu"), "por mim"),
        "da eu": "minha",
        "com eu": "comigo",
    },
    company_suffixes=word_set("ltda"),
    small_talk=word_set("""
        beleza bem blz boa bom certo dia entendi kkk kkkk legal noite obrigada obrigado oi ola
        otimo perfeito rs ta tarde tchau tudo valeu
    """),
    pleasantries=re.compile(r"\bate logo\b"),
    thanks=word_set("obrigado obrigada valeu perfeito"),
    yes_or_no=word_set("sim claro exato nao nunca"),
    conjunctions=word_set("mas e"),
    announces_paste=re.compile(
        r"\b(?:(?:n?es[st][ea]|uma?|[oa]) (?:\w+ )?"
        r"(?:e-?mail|mensagem|carta|pagina|artigo|texto|documento)|"
        r"mandou|enviou|escreveu|diz|resum[ae]|traduza?|revise)\b"
    ),
    asks_to_forget=re.compile(r"(?<!nao )\b(?:esquec[ae]|apag(?:a|ue)) (?:o )?(?:que|tudo)\b"),
    plain_forget=re.compile(
        r"\W*(?:(?:ok|e|por favor),? )*esquec[ae] "
        r"(?:que (?=eu\b|meu\b|minha\b|tenho\b)|(?:tudo )?o que (?:eu )?(?:te )?"
        r"(?:disse|falei|contei) (?:sobre|d[aeo]) )"
    ),
    asks_to_gather=re.compile(
        r"\b(?:quant[oa]s?\b|resum|ao todo|total|soma|list[ae]|tod[oa]s [oa]s|"
        r"ordem|cronolog|ate agora)"
    ),
    asks_to_resume=re.compile(
        r"\b(?:onde (?:a gente )?par(?:amos|ou)|ultima (?:vez|conversa)|"
        r"conversa (?:passada|anterior))\b"
    ),
    resuming_words=re.compile(
        r"\b(?:continu\w+|retom\w+|vamos|gente|par(?:amos|ou)|ultima|vez|convers\w+|passada|"
        r"anterior|fal(?:amos|ou)|discut\w+|lembr\w+)\b"
    ),
    leans_back=re.compile(r"^\W*(?:e|mas)\b|\b(?:el[ea]s?|del[ea]s?|isso|disso)\b"),
    points_back=re.compile(r"\b[dn]?(?:el[ea]s?|isso)\b"),
    tells_lasting=re.compile(
        r"\b(?:prefiro|gosto|adoro|amo|odeio|detesto|evito|costumo|suporto|"
        r"nao (?:como|bebo|posso|consigo|uso)|eu (?:sempre|nunca|so)|"
        r"(?:sou|tenho) (?:alergi\w+|intoleran\w+|vegan[oa]|vegetarian[oa]|medo|fa)|"
        r"(?:meu|minha) (?:\w+ )?(?:favorit|preferid)[oa])\b"
    ),
    tells_wish=re.compile(r"(?:^|[.!] |favor,? )(?:sempre|nunca|de agora em diante)\b"),
    asks_help=re.compile(
        r"\b(?:sug[ei]r\w+|sugest\w+|recomend[ae]\w*|indi(?:ca|que)|dicas?|ideias?|ajud[ae]\w*|"
        r"devo|melhor|posso|poderia|voce pode)\b|"
        r"^\W*(?:me )?(?:planeje|monte|escolha|ache|encontre|reserve)\b"
    ),
    asks_of_both=re.compile(r"\b(?:a gente \w+[oei]u|fizemos|\w{4,}(?<!pod)[aei]mos)\b"),
    asks_own_past=re.compile(r"\b(?:eu (?:\w+ei|\w+i|disse|fiz|tive)|lembr[ae])\b"),
    asks_when=re.compile(r"^\W*quando\b|\bquanto tempo\b|\b(?:que|qual) (?:ano|mes|data|dia)\b"),
    asks_name=re.compile(r"\b(?:onde|quem|qual|quais|nomes?|chama)\b"),
    asks_assistant=re.compile(r"\b(?:(?:voce|vc) (?:me )?(?:\w+[oei]u|disse|fez)|o assistente)\b"),
    asks_personal=re.compile(r"\b(?:aconteceu|meus?|minhas?|noss[oa]s?|sobre mim|eu|lembra)\b"),
    asks_past=re.compile(
        r"\b(?:antes|antigamente|anterior|antig[oa]|costumava|no passado|"
        r"(?:mor|trabalh|gost|us)ava)\b"
    ),
    fillers=word_set("também ainda atualmente"),
    asides=word_set("agora afinal"),
    name_particles=word_set("de do da dos das"),
    denials=word_set("não nao nunca"),
    negations=word_set("nao nunca nem sem jamais nenhum nenhuma"),
    absence=word_set("sem"),
    articles=word_set("o a meu minha"),
    changes=word_set("""
        acabou adiada adiado adiou agora cancelada cancelado cancelei cancelou deixei deixou desisti
        desistiu detesta detesto esquece larguei largou melhorei melhorou mudei mudou odeia odeio
        parei parou sai saiu terminei terminou troquei trocou vendi vendeu
    """),
    additions=word_set("tambem segundo outro outra"),
    accumulating=word_set("""
        gosta adora ama odeia usa tem joga toca fala sabe quer vai planeja alergia alergico alergica
    """),
    number_words=word_set("""
        dez onze doze treze catorze quinze dezesseis dezessete dezoito dezenove vinte trinta
        quarenta cinquenta sessenta setenta oitenta noventa cem mil milhao duzia
    """),
    someone_elses=(r"\bd[eoa] <who>", "^(?:meu|minha) "),
    predicate_cues={
        "lives_in": r"\b(?:mor[aeo]|mud|viv|resid)",
        "works_at": r"\b(?:trabalh|empreg|contrat|entr|n[oa]\b)",
        "married_to": r"\b(?:cas[aeo]|espos|marid|mulher)",
    },
    single_valued=word_set("mora_em trabalha_em"),
    chat_attachments=(
        r"<(?:anexado: [^<>\n]+|[\w ]{1,30} (?:omitid|ocultad|ocult)[oa])>",
        r"^.{1,250} \(arquivo anexado\)$",
        r"(?:^.{1,250} • .{1,30})?"
        r"\b(?:imagem|vídeo|áudio|figurinha|GIF|documento|Cartão do contato) "
        r"(?:omitid|ocultad)[oa]$",
    ),
    chat_placeholders=(
        r"(?:Mensagem apagada|Es[st]a mensagem foi apagada|Você apagou es[st]a mensagem)\.?",
        r"(?:Chamada|Ligação) de (?:voz|vídeo) perdida",
        r"Aguardando (?:es[st]a )?mensagem\..*",
        r"As mensagens e .{1,30} são protegidas com a criptografia de ponta a ponta.*",
    ),
    chat_edited=("<(?:Mensagem editada|Es[st]a mensagem foi editada)>",),
    chat_forwarded=(r"\[Encaminhada\]",),
    parts_of_day={
        "da madrugada": 0,
        "meia-noite": 0,
        "da manha": 0,
        "meio-dia": 12,
        "da tarde": 12,
        "da noite": 18,
    },
    vague_file_names=word_set("anotacoes diario leiame memoria nota notas novo sem titulo"),
    headings={heading: field for field, all in _HEADINGS.items() for heading in all.split()},
    password_labels=("senha", "palavra-passe"),
    key_labels=("chave(?: d[ae] api)?",),
    id_labels=("pedido", "protocolo"),
    phone_labels=("fone", "celular"),
    label_links=("d[oae]",),
    label_verbs=("é",),
    placeholders=("senha", "obrigat.ria", "inv.lida", "incorreta"),
    fill_in_words=("sua", "seu", "aqui"),
    sayings={
        "no answer": "Não sei. A memória não tem a resposta.",
        "no support": "Não sei. Nenhuma memória sustenta uma resposta.",
        "someone else": "Não sei. A memória só tem isso sobre {name}.",
    },
)
