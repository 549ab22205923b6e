"""The resolver's roles, parts of speech and word classes. A scheme maps a treebank's labels onto them."""

from enum import IntEnum, auto

NONE = -1  # the index of a missing token
MAX_EVENTS_PER_VERB = 1_000  # conjuncts multiply; a verb over this limit yields no events


class Role(IntEnum):
    """The relation of a token to its head."""

    OTHER = 0
    SUBJECT = auto()
    PASSIVE_SUBJECT = auto()
    OBJECT = auto()
    RECIPIENT = auto()
    AGENT = auto()
    OBLIQUE = auto()
    CASE = auto()
    PREPOSITION = auto()
    PREPOSITION_OBJECT = auto()
    PREPOSITION_CLAUSE = auto()
    PARTICLE = auto()
    AUXILIARY = auto()
    PASSIVE_AUXILIARY = auto()
    COPULA = auto()
    NEGATION = auto()
    ADVERB = auto()
    DETERMINER = auto()
    CONJUNCT = auto()
    COORDINATOR = auto()
    MARKER = auto()
    RELATIVE_CLAUSE = auto()
    NOUN_CLAUSE = auto()
    OPEN_COMPLEMENT = auto()
    CLOSED_COMPLEMENT = auto()
    ADVERBIAL_CLAUSE = auto()
    PREDICATE = auto()
    ADJECTIVE = auto()
    COMPOUND = auto()
    NAME_PART = auto()
    POSSESSOR = auto()
    PUNCTUATION = auto()
    APPOSITION = auto()
    NUMBER = auto()
    EXPLETIVE = auto()
    PARATAXIS = auto()
    NOMINAL_ADVERB = auto()
    CLAUSAL_SUBJECT = auto()
    # `assign_roles` promotes a token with one of these two roles to its head's position.
    MAIN_VERB = auto()
    MARKED_CLAUSE = auto()


class Pos(IntEnum):
    """A coarse part of speech."""

    OTHER = 0
    NOUN = auto()
    NAME = auto()
    PRONOUN = auto()
    VERB = auto()
    ADJECTIVE = auto()
    ADVERB = auto()
    PREPOSITION = auto()
    NUMBER = auto()
    PUNCTUATION = auto()
    INTERJECTION = auto()


class WordClass(IntEnum):
    """Closed classes of words, one bit each. docs/schemes.md describes their effects."""

    NEGATOR = 1 << 0
    NEGATIVE = 1 << 1
    FOCUS = 1 << 2
    CONTINUATIVE = 1 << 3
    PRIVATIVE = 1 << 4
    CONTRAST = 1 << 5
    DISJUNCTION = 1 << 6
    CONDITION = 1 << 7
    QUESTION = 1 << 8
    MODAL = 1 << 9
    COPULA = 1 << 10
    RELATIVE = 1 << 11
    RELATIVE_ADVERB = 1 << 12
    ADVERBIAL_NOUN = 1 << 13
    AGENT_MARKER = 1 << 14
    INFINITIVE_MARKER = 1 << 15
    SUBJECT_CONTROL = 1 << 16
    PREFIX_PARTICLE = 1 << 17
    FINITE = 1 << 18
    PAST_PARTICIPLE = 1 << 19
    PRESENT_PARTICIPLE = 1 << 20
    PASSIVE = 1 << 21
    PASSIVISER = 1 << 22
    HEDGE = 1 << 23
    BASE_FORM = 1 << 24
    PAST = 1 << 25
    TENTATIVE = 1 << 26
    FUTURE = 1 << 27
    CONCESSIVE = 1 << 28
    CIRCUMSTANCE = 1 << 29
    SCARCE = 1 << 30
    HALF_NEGATOR = 1 << 31
    RESTRICTIVE = 1 << 32
    QUOTE = 1 << 33
    SEMICOLON = 1 << 34
    TIME = 1 << 35
    DEICTIC = 1 << 36
    QUANTITY = 1 << 37
    MEASURE = 1 << 38
    INDEFINITE = 1 << 39
    PARTITIVE = 1 << 40
    DUMMY = 1 << 41
    IMPERSONAL = 1 << 42
    REFLEXIVE = 1 << 43
    GIVING = 1 << 44
    MAKING = 1 << 45
    ADDRESSING = 1 << 46
    RECIPIENT_MARKER = 1 << 47
    BENEFICIARY_MARKER = 1 << 48
    OBJECT_MARKER = 1 << 49
    IDIOMATIC_OBJECT = 1 << 50
    DATIVE = 1 << 51
    INTRANSITIVE = 1 << 52
    PAIRING = 1 << 53
    RELATIVISER = 1 << 54
    SEMI_MODAL = 1 << 55
    INTERROGATIVE = 1 << 56
    NAMING = 1 << 57
    EXCEPTIVE = 1 << 58
    ABILITY = 1 << 59
    PERCEPTION = 1 << 60
    RESTRAINT = 1 << 61
    HABITUAL = 1 << 62  # the last bit of the int64 masks


class Implication(IntEnum):
    """What a word implies about the clause that it governs."""

    UNLISTED = 0
    ENTAILED = auto()  # manage: it happened, or with "not", it did not
    ENTAILED_IN_PAST = auto()  # able: like ENTAILED, but "is able to" leaves it open
    CAUSED = auto()  # force: it happened, but "not" leaves it open
    FAILED = auto()  # fail: it did not happen, or with "not", it did
    PREVENTED = auto()  # refuse: it did not happen, but "not" leaves it open
    PRESUPPOSED = auto()  # regret: it happened either way
    REPORTED = auto()  # say, think
    SUPPOSED = auto()  # try, wish


class Status(IntEnum):
    """The factuality of an event."""

    ASSERTED = 0
    REPORTED = auto()
    HYPOTHETICAL = auto()
    NEGATED = auto()


class DescriptionType(IntEnum):
    """The relation between a noun and the word that describes it."""

    PREDICATE = 0
    APPOSITION = auto()
    POSSESSION = auto()


def make_mask(*members: Role | Pos) -> int:
    """Return a bit mask with one bit for each of `members`."""
    return sum(1 << member for member in members)
