"""The table [speakers]. Distances are multiples of a recording's own noise; see `scales`."""

from dataclasses import dataclass, fields


@dataclass(frozen=True)
class SpeakerSettings:
    threshold: float = 0.0  # log odds from which clusters merge; higher finds more speakers
    name_threshold: float = 0.75  # log odds from which a speaker gets an enrolled name
    known_count: bool = False  # find as many speakers as reco2num_spk says, where it does
    shortest: float = 0.4  # seconds of speech that make a speaker
    passes: int = 3  # times that pieces move to their likeliest cluster
    type_weight: float = 0.5  # of voice types beside the vector; 0 ignores them
    link_weight: float = 1.0  # of local speakers and of nearness in time; 0 ignores them

    # The rest was tuned with the networks. First, what a piece is worth, and the scales.
    half_weight: float = 0.8  # seconds at which a piece has half the weight of a very long one
    overlap_discount: float = 0.7  # share of its weight that an overlapped piece loses
    stretch: float = 0.15  # power by which a poor piece's vector is lengthened
    usual_noise: float = 0.17  # assumed until a recording has shown its own
    ridge: float = 0.5  # the higher, the less vectors are whitened
    repeat_distance: float = 1.1  # within which a piece is the same sound as an earlier one

    # Fine clusters, and the assignment of pieces.
    piece_spread: float = 2.6  # of one voice's pieces about their mean
    cluster_spread: float = 0.15  # between two large samples of one voice in one setting
    speaker_spread: float = 3.5  # further distance between two people
    dimensions: float = 10.0  # independent ones that a vector is worth
    sharpness: float = 3.7  # log odds that a piece loses for each unit of distance
    same_local: float = 0.7  # log odds for pieces of one local speaker
    other_local: float = 1.5  # log odds against pieces of two local speakers
    touching: float = 1.5  # log odds for pieces with no sign of a change between them
    near: float = 0.5  # log odds for pieces with a short pause between them

    # Clusters into people.
    person_distance: float = 1.75  # between two main speakers' directions, at even odds
    few_speakers: float = 1.55  # weight of the belief that few people say most
    type_odds: float = 13.0  # against two large clusters whose types differ wholly
    neighbour_odds: float = 3.0  # weight of nearest neighbours in each other
    continuity_odds: float = 0.4  # weight of speech that runs on from one into the other
    local_odds: float = 1.0  # the most that local speakers and nearness in time can add
    household_odds: float = 1.5  # for each type's number of people, as the table gives it
    second_cosine: float = 0.44  # between two adults in the network of [embedding], at even odds
    second_child: float = 0.25  # further cosine where either is a child
    second_odds: float = 20.0  # log odds for each unit of its cosine
    settling: float = 35.0  # seconds of speech at which that belief and the neighbours count half
    looseness: float = 0.3  # further distance that a small cluster's mean is allowed
    apart_odds: float = 5.0  # for two large clusters that are never heard together
    sure_type: float = 75.0  # seconds at which `type_odds` count half
    sure_apart: float = 65.0  # seconds at which `apart_odds` count half
    visit: float = 0.07  # how far a share of the speech nearby counts as one of all speech
    least: float = 0.01  # below this part of a main speaker's share, all are equally doubtful
    relative_odds: float = 6.0  # `apart_odds` for speakers in two recordings of one family

    # Names, types and overlap.
    sample_distance: float = 4.8  # from an enrolled person's samples to a speaker, at even odds
    name_distance: float = 3.2  # from a named speaker to an unnamed one, at even odds
    absent_type: float = 0.4  # factor on a voice type that nobody in the home has
    adjacent_odds: float = 5.0  # that whoever overlaps also speaks just before or after
    overlap: float = 0.4  # probability of overlap from which a piece has two speakers
    interjection: float = 0.5  # seconds of overlap that show someone who never speaks alone

    def __post_init__(self) -> None:
        for field in fields(self):
            if "threshold" not in field.name and getattr(self, field.name) < 0:
                raise ValueError(f"{field.name} must not be negative")
        for name in ("usual_noise", "ridge", "piece_spread", "speaker_spread", "person_distance"):
            if not getattr(self, name):
                raise ValueError(f"{name} must be positive")
