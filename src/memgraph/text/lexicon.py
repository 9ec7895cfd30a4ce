"""Closed word classes of English and Portuguese, in folded form (no case, no accents)."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH_STOP = _words("""
    a about after again all also am an and any are as at be because been before being both but by
    can could d did didn do does doesn doing don during each for from had has have having he her
    here hers herself him himself his how i if in into is isn it its itself just ll m me might
    more most much my myself no nor not of off on once only or other our ours out over re s same
    she should so some such t than that the their theirs them themselves then there these they
    this those through to too until up us ve very was wasn we were what when where which while
    who whom whose why will with would you your yours yourself
""")

PORTUGUESE_STOP = _words("""
    a agora ao aos aquela aquele aquilo as ate com como da das de dela delas dele deles depois do
    dos e ela elas ele eles em entre era eram essa essas esse esses esta estao estas estava este
    estes estou eu foi foram fui ha isso isto ja la lhe mais mas me mesmo meu meus minha minhas
    muito na nao nas nem no nos nossa nosso num numa o onde os ou para pela pelas pelo pelos por
    porque pra quais qual quando quanto que quem se sem ser seu seus so sobre sou sua suas tambem
    te tem tenho ter teu tinha tu tua um uma vai voce voces vou
""")

# Neighbouring languages share many stop words with those two, but none of these.
OTHER_LANGUAGES = _words("""
    el en y yo mi los las del con es una muy soy je le les et est il di che
    ich und nicht ist der mein meine ik het
""")

FIRST_PERSON = _words("""
    i me my mine myself we us our ours
    eu meu meus minha minhas mim comigo nosso nossa nossos nossas
""")

SECOND_PERSON = _words("you your yours yourself voce voces vc teu tua seu sua")

# Snowball only strips endings, and questions use the base form where answers use the past.
IRREGULAR = {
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

SMALL_TALK = _words("""
    ah awesome bye cheers cool day evening fine good goodbye got great ha haha hello help
    hey hi hmm later lol lot morning afternoon nice night oh ok okay perfect please right see soon
    sounds talk thank thanks thx today tomorrow understood welcome well wow going get anything else
    beleza bem blz boa bom certo dia entendi kkk kkkk legal noite obrigada obrigado oi ola
    otimo perfeito rs ta tarde tchau tudo valeu
""")

YES_OR_NO = _words("yes yeah yep sure correct exactly no nope never sim claro exato nao nunca")

# "no" is left out: it is also Portuguese for "in the", so its reading depends on the language.
NEGATIONS = _words(
    "not t never cannot nor neither without nothing nao nunca nem sem jamais nenhum nenhuma"
)

# Words with which people announce that something has changed or ended.
CHANGES = _words("""
    abandoned actually again anymore became broke called cancelled canceled changed dislike dislikes
    divorced dropped ended finished fixed forget former gave gone hate hates healed instead left
    longer moved now postponed quit recovered replaced rescheduled resigned retired sold stopped
    switched
    acabou adiada adiado adiou agora cancelada cancelado cancelei cancelou deixei deixou desisti
    desistiu detesta detesto esquece larguei largou melhorei melhorou mudei mudou odeia odeio
    parei parou sai saiu terminei terminou troquei trocou vendi vendeu
""")

# One can like, own or use any number of things, so a second never displaces the first.
ACCUMULATING = _words("""
    like likes love loves enjoy enjoys hate hates dislike dislikes use uses own owns has have play
    plays speak speaks know knows want wants plan plans will eat eats read reads allergic
    gosta adora ama odeia usa tem joga toca fala sabe quer vai planeja alergia alergico alergica
""")

# Adding or dropping one of these leaves a statement's meaning alone.
FILLERS = _words(
    "a an the really very much also just still currently that o os as um uma muito tambem ainda"
)

NUMBER_WORDS = _words("""
    ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty
    forty fifty sixty seventy eighty ninety hundred thousand million dozen
    dez onze doze treze catorze quinze dezesseis dezessete dezoito dezenove vinte trinta quarenta
    cinquenta sessenta setenta oitenta noventa cem mil milhao duzia
""")
