"""Write three synthetic jobs as each program does, to tests/fixtures/parquet."""

import json
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = Path(__file__).resolve().parent.parent / "tests/fixtures/parquet"
FIRST = datetime.fromisoformat("2025-03-01")
JOBS = {
    "job": [1, 2, 3],
    "submit_s": [FIRST + timedelta(seconds=seconds) for seconds in (0, 0.25, 86400)],
    "runtime_s": [timedelta(seconds=seconds) for seconds in (1.5, 3600, 90000.001)],
    "limit_s": [timedelta(days=2), None, timedelta(days=2)],
    "cpus": [0.1, 2.0, 2.0],
    "memory_mib": [Decimal("1.25"), None, Decimal("300.00")],
    "user": ["ann", None, "a b"],
    "after": [[], [1], [1, 2]],
}


def write_like_spark(path: Path) -> None:
    """Timestamps are INT96, and only Spark's own schema tells an interval from an integer."""
    table = pa.table(JOBS)
    kinds = ["interval day to second" if pa.types.is_duration(field.type) else "other" for field in table.schema]
    with pq.ParquetWriter(path, table.schema, store_schema=False, use_deprecated_int96_timestamps=True) as writer:
        writer.write_table(table)
        schema = json.dumps({"type": "struct", "fields": [{"type": kind} for kind in kinds]})
        writer.add_key_value_metadata({"org.apache.spark.sql.parquet.row.metadata": schema})


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    types = {"submit_s": "datetime64[ns]", "runtime_s": "timedelta64[ns]", "cpus": "float32", "user": "category"}
    pd.DataFrame(JOBS, index=[5, 3, 9]).astype(types).to_parquet(FOLDER / "pandas.parquet")
    pl.DataFrame(JOBS).write_parquet(FOLDER / "polars.parquet")
    duckdb.from_arrow(pa.table(JOBS)).write_parquet(str(FOLDER / "duckdb.parquet"))
    write_like_spark(FOLDER / "like-spark.parquet")


if __name__ == "__main__":
    main()
