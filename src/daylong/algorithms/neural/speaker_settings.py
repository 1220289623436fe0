"""The table [speakers]."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SpeakerSettings:
    """Distances and spreads are squared, and are multiples of the recording's own noise."""

    threshold: float = 0.0  # log odds from which clusters merge; higher finds more speakers
    name_threshold: float = 0.75  # log odds from which a speaker gets an enrolled name
    known_count: bool = False  # find as many speakers as reco2num_spk says, where it does
    shortest: float = 0.4  # seconds of speech that make a speaker
    passes: int = 3  # times that pieces move to their likeliest cluster
    type_weight: float = 0.4  # of voice types beside the vector; 0 ignores them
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
    cluster_spread: float = 0.2  # between two large samples of one voice in one setting
    speaker_spread: float = 4.2  # further distance between two people
    dimensions: float = 10.0  # independent ones that a vector is worth
    sharpness: float = 3.7  # log odds that a piece loses for each unit of distance
    same_local: float = 0.7  # log odds for pieces of one local speaker
    other_local: float = 1.5  # log odds against pieces of two local speakers
    touching: float = 1.5  # log odds for pieces with no sign of a change between them
    near: float = 0.5  # log odds for pieces with a short pause between them

    # Clusters into people.
    person_distance: float = 1.4  # between two main speakers' directions, at even odds
    distance_slope: float = 4.0  # log odds lost when a distance grows by a factor of e
    looseness: float = 0.3  # further distance that a small cluster's mean is allowed
    neighbour_odds: float = 2.6  # weight of nearest neighbours in each other
    continuity_odds: float = 0.25  # weight of speech that runs on from one into the other
    interruption_odds: float = 3.0  # weight of one cluster's breaking in on the other
    local_odds: float = 0.6  # the most that local speakers and nearness in time can add
    type_odds: float = 7.0  # against two large clusters whose types differ wholly
    sure_type: float = 70.0  # seconds at which `type_odds` count half
    apart_odds: float = 6.5  # for two large clusters that are never heard together
    sure_apart: float = 110.0  # seconds at which `apart_odds` count half
    few_speakers: float = 1.2  # weight of the belief that few people say most
    minor_share: float = 0.075  # of the speech, below which a speaker grows doubtful
    least: float = 0.002  # share below which all are equally doubtful
    visit: float = 0.06  # how far a share of the speech nearby counts as one of all speech
    settling: float = 20.0  # seconds of speech at which `few_speakers` and neighbours count half
    household_odds: float = 1.5  # for each type's number of people, as the table gives it
    second_cosine: float = 0.44  # between two adults in the network of [embedding], at even odds
    second_child: float = 0.25  # further cosine where either is a child
    second_odds: float = 20.0  # log odds for each unit of its cosine

    boldness: float = 6.0  # weight of the classifier that moves pieces between people
    # Names, types and overlap.
    sample_distance: float = 4.8  # from an enrolled person's samples to a speaker, at even odds
    name_distance: float = 3.8  # from a named speaker to an unnamed one, at even odds
    further_odds: float = 1.5  # log odds for a name beyond the threshold, if not its main speaker
    usual_cosine: float = 0.55  # between two people of one voice type
    lead_weight: float = 1.5  # of being nearer to one enrolled person than to the next
    manner_share: float = 0.65  # of a person's usual voice, the most that another manner says
    own_cries: float = 0.7  # share of another child's seeming cries that go to the key child
    absent_type: float = 0.4  # factor on a voice type that nobody in the home has
    adjacent_odds: float = 5.0  # that whoever overlaps also speaks just before or after
    overlap: float = 0.5  # probability of overlap from which a piece has two speakers
    interjection: float = 0.5  # seconds of overlap that show someone who never speaks alone

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if "threshold" not in name and value < 0:
                raise ValueError(f"{name} must not be negative")
            if name.endswith(("noise", "ridge", "spread", "distance")) and value == 0:
                raise ValueError(f"{name} must be positive")
        if self.overlap_discount >= 1:
            raise ValueError("overlap_discount must be below 1")
