"""What every stage is written on: records, locks, atomic writes, blocks, jobs and progress.

    @stage(3, data=2)                # stage 3; its argument `data` comes from stage 2
    def make_features(data: Path, out: Path, settings: Mfcc, jobs: Jobs) -> None:
        blocks, seconds = group_blocks(read_utterances(data), lambda utt: utt.duration)
        task = partial(_extractor, settings)
        parts = jobs.map(task, blocks, out, "mfcc", weights=seconds, suffix=".txt")
        write_text(out / "frames", "".join(part.read_text() for part in parts))

    def _extractor(settings: Mfcc) -> Callable[[list[Utterance], Path], None]:
        filters = make_filters(settings)          # once a job: load models here
        def extract(block: list[Utterance], path: Path) -> None: ...   # writes `path`
        return extract

A stage owns its directory, in which `stage.json`, `log/`, `blocks/` and `tmp/` are reserved.
"""

from daylong.runner.blocks import Jobs, final_path, group_blocks, job_threads
from daylong.runner.files import atomic, throwaway, write_text
from daylong.runner.passes import Pass, iterate
from daylong.runner.progress import progress
from daylong.runner.records import provenance
from daylong.runner.stage import scratch, stage

__all__ = [
    "Jobs",
    "Pass",
    "atomic",
    "final_path",
    "group_blocks",
    "iterate",
    "job_threads",
    "progress",
    "provenance",
    "scratch",
    "stage",
    "throwaway",
    "write_text",
]
