"""Write one synthetic table of jobs with pandas, Polars and DuckDB, and require the results of its plain CSV from each.

python3 scripts/check_parquet_input.py target/release/stratosim SCRATCH
"""

import csv
import random
import subprocess
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import polars as pl

# More than the reader takes in one batch.
JOBS = 2500
Job = dict[str, Any]


def draw_jobs() -> list[Job]:
    draw = random.Random(1)
    return [
        {
            "job": job,
            "submit_s": datetime.fromisoformat("2025-03-01")
            + timedelta(minutes=job, microseconds=draw.randrange(10**6)),
            "runtime_s": timedelta(milliseconds=draw.randrange(1, 200_000_000)),
            "limit_s": draw.choice([None, timedelta(days=3)]),
            "tasks": draw.choice([None, 1, 4]),
            "cpus": draw.choice([0.1, 2.0]),
            "memory_mib": Decimal(draw.randrange(10**6)) / 100,
            "user": draw.choice(["ann", "Zoé", "a b/c", None]),
            "after": draw.sample(range(1, job), min(job - 1, draw.randrange(3))) if job % 7 else None,
            "pools": draw.choice([["big"], ["big", "small"]]),
            "usage": {"peak": draw.random(), "lasted": timedelta(seconds=job)},
        }
        for job in range(1, JOBS + 1)
    ]


def write_csv(jobs: list[Job], path: Path) -> None:
    def cell(value: Any) -> Any:
        if isinstance(value, timedelta):
            return value / timedelta(seconds=1)
        return ";".join(map(str, value)) if isinstance(value, list) else value

    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([jobs[0], *(map(cell, job.values()) for job in jobs)])


def by_pandas(jobs: list[Job], folder: Path) -> Iterator[Path]:
    frame = pd.DataFrame(jobs).astype({"user": "category", "cpus": "float32", "tasks": "Int8"})
    # Rows in another order leave an index that is stored as a column.
    shuffled = frame.sample(frac=1, random_state=1)
    for compression in ["snappy", "gzip", "brotli", "lz4", "zstd", None]:
        shuffled.to_parquet(path := folder / f"pandas-{compression}", compression=compression, row_group_size=1500)
        yield path
    for unit in ["ms", "ns"]:
        frame.astype({"submit_s": "datetime64[ns]", "runtime_s": f"timedelta64[{unit}]"}).to_parquet(
            path := folder / unit
        )
        yield path
    frame.drop(columns="job").set_axis(pd.RangeIndex(1, JOBS + 1, name="job")).to_parquet(path := folder / "range")
    yield path
    zoned = frame.assign(submit_s=frame["submit_s"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    zoned.set_index("job").to_parquet(path := folder / "zoned", version="2.6", data_page_version="2.0")
    yield path
    # Timestamps as Spark stores them.
    frame.to_parquet(path := folder / "int96", use_deprecated_int96_timestamps=True)
    yield path
    frame.astype({"user": object}).to_parquet(path := folder / "pandas-folder", partition_cols=["user"])
    yield path
    frame.to_csv(path := folder / "pandas.csv")
    yield path


def by_polars_and_duckdb(jobs: list[Job], folder: Path) -> Iterator[Path]:
    frame = pl.DataFrame(jobs, infer_schema_length=None)
    frame.cast({"user": pl.Categorical, "tasks": pl.UInt8}).write_parquet(path := folder / "polars")
    yield path
    frame.write_parquet(path := folder / "polars-folder", partition_by="user")
    yield path
    rows = duckdb.from_arrow(frame.to_arrow())
    rows.write_parquet(str(path := folder / "duckdb"))
    yield path
    rows.write_parquet(str(path := folder / "duckdb-folder"), partition_by=["tasks"])
    yield path
    rows.write_csv(str(path := folder / "duckdb.csv"))
    yield path


def main(stratosim: str, scratch: str) -> int:
    folder, jobs = Path(scratch), draw_jobs()

    def imported(table: Path) -> str:
        out = folder / "imported"
        command = [stratosim, "import", str(table), "--strict", "--out", str(out), "--overwrite"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return (out / "jobs.csv").read_text(encoding="utf-8")

    write_csv(jobs, folder / "plain.csv")
    expected = imported(folder / "plain.csv")
    assert expected.count("\n") == JOBS + 1
    failed = False
    for table in [*by_pandas(jobs, folder), *by_polars_and_duckdb(jobs, folder)]:
        same = imported(table) == expected
        print(f"{'same' if same else 'DIFFERENT'}: {table.name}")
        failed |= not same
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
