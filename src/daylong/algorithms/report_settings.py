"""Settings of the study's analysis, which is in `daylong.study`."""

from dataclasses import dataclass

from daylong.algorithms.ivector.calibration import Threshold, check_threshold


@dataclass(frozen=True)
class ReportSettings:
    compare: tuple[str, ...] = ()  # other regimes to set beside this one, by name
    thresholds: tuple[Threshold, ...] = ("calibrated", "paper:0.7", "paper:0.8")  # to compare
    sweep: int = 13  # the number of thresholds on the curves of DER and JER
    overlap_predictor: bool = False  # add the share of overlapped speech to the regression
    speech_predictor: bool = False  # add the share of the clip that is speech
    example: str | None = None  # the clip on the timeline; by default, a typical one

    def __post_init__(self) -> None:
        for threshold in self.thresholds:
            check_threshold(threshold)
            if threshold in ("tuned", "known_count"):
                raise ValueError(f"'{threshold}' is for ahc.threshold; take it out of thresholds")
        if len(set(self.thresholds)) < len(self.thresholds):
            raise ValueError("thresholds lists one twice; keep one")
        if self.sweep < 0:
            raise ValueError("sweep is a number of thresholds; use 0 for none")
