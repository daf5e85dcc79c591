"""The query plans of the operations."""

import dataclasses

from pyspark.sql import Column, DataFrame, Window, types
from pyspark.sql import functions as sf

from pyyosegi import _plans

_INDEX = "index"
# Longer than the range of any timestamp, and short enough for arithmetic in 64 bits.
_LONGEST_STEP = 2**62
_PLAIN_NUMBERS = (types.BooleanType, types.IntegralType, types.FloatType, types.DoubleType)
# What Spark can aggregate in a hash table; any other type makes it sort.
_FIXED_WIDTH = (
    types.BooleanType,
    types.NumericType,
    types.DateType,
    types.TimestampType,
    types.TimestampNTZType,
    types.DayTimeIntervalType,
)


@dataclasses.dataclass(frozen=True)
class OrderedFrame:
    """A DataFrame whose row order survives shuffles.

    Columns are renamed by position, so that users' names never meet Spark's name resolution or a working column.
    The rows are in order of the ``sorted_by`` columns, then of an index taken before any shuffle.
    """

    df: DataFrame
    fields: list[types.StructField]
    sorted_by: tuple[int, ...] = ()

    @classmethod
    def of(cls, df: DataFrame, positions: list[int] | None = None) -> OrderedFrame:
        fields = df.schema.fields
        renamed = df.toDF(*map(_name, range(len(fields))))
        if positions is not None:
            renamed = renamed.select(*(_column(old).alias(_name(new)) for new, old in enumerate(positions)))
            fields = [fields[position] for position in positions]
        return cls(renamed.withColumn(_INDEX, sf.monotonically_increasing_id()), fields)

    def finish(self) -> DataFrame:
        named = (_column(at).alias(field.name, metadata=field.metadata) for at, field in enumerate(self.fields))
        return self.df.select(*named)

    def limit(self, rows: int) -> OrderedFrame:
        return dataclasses.replace(self, df=self.df.orderBy(*self._order()).limit(rows))

    def dedup(self, keys: list[int]) -> OrderedFrame:
        # Grouping rewrites some keys, such as -0.0, so those are taken from the first row like any other column.
        exact = [key for key in keys if _groups_exactly(self.fields[key].dataType)]
        payload = [position for position in range(len(self.fields)) if position not in exact]
        if self.sorted_by or not all(_aggregates_quickly(self.fields[position]) for position in payload):
            window = Window.partitionBy(*map(_column, keys)).orderBy(*self._order())
            ranked = self.df.withColumn("rank", sf.row_number().over(window))
            return dataclasses.replace(self, df=ranked.where(sf.col("rank") == 1).drop("rank"))
        groups = [_column(key) if key in exact else _column(key).alias(f"key{key}") for key in keys]
        firsts = [self._first(position).alias(_name(position)) for position in payload]
        grouped = self.df.groupBy(*groups).agg(sf.min(_INDEX).alias(_INDEX), *firsts)
        return dataclasses.replace(self, df=grouped.select(*map(_column, range(len(self.fields))), _INDEX))

    def resample(self, plan: _plans.Resample) -> OrderedFrame:
        time = plan.time_column
        snapped = _snap(_column(time), self.fields[time].dataType, min(plan.seconds, _LONGEST_STEP))
        # coalesce changes no value here, and keeps a column that cannot be null from becoming one that can.
        df = self.df.withColumn(_name(time), sf.coalesce(snapped, _column(time)))
        survivors = dataclasses.replace(self, df=df).dedup([*plan.partition_by, time])
        return survivors if plan.fill is None else survivors.fill(plan.fill)

    def fill(self, plan: _plans.Fill) -> OrderedFrame:
        within = () if plan.sort_by is None else (plan.sort_by,)
        # A backward fill runs forward over the reversed order: a frame that ends at the last row costs quadratic time.
        window = (
            Window.partitionBy(*map(_column, plan.partition_by))
            .orderBy(*_order(within, reverse=plan.backward))
            .rowsBetween(Window.unboundedPreceding, Window.currentRow)
        )
        filled = {
            _name(position): sf.last(_column(position), ignorenulls=True).over(window)
            for position in plan.columns
            if self.fields[position].nullable
        }
        sorted_by = (*plan.partition_by, *within) if within else self.sorted_by
        return OrderedFrame(self.df.withColumns(filled) if filled else self.df, self.fields, sorted_by)

    def _order(self) -> list[Column]:
        return _order(self.sorted_by, reverse=False)

    def _first(self, position: int) -> Column:
        first, field = sf.min_by(_column(position), _INDEX), self.fields[position]
        never_used = None if field.nullable else _zero(field.dataType)
        return first if never_used is None else sf.coalesce(first, never_used)


def _name(position: int) -> str:
    return f"c{position}"


def _column(position: int) -> Column:
    return sf.col(_name(position))


def _order(positions: tuple[int, ...], *, reverse: bool) -> list[Column]:
    if reverse:
        return [*(_column(position).desc_nulls_first() for position in positions), sf.col(_INDEX).desc()]
    return [*(_column(position).asc_nulls_last() for position in positions), sf.col(_INDEX).asc()]


def _groups_exactly(data_type: types.DataType) -> bool:
    if isinstance(data_type, types.FloatType | types.DoubleType):
        return False
    return isinstance(data_type, (*_FIXED_WIDTH, types.BinaryType)) or data_type == types.StringType()


def _aggregates_quickly(field: types.StructField) -> bool:
    return isinstance(field.dataType, _FIXED_WIDTH) and (field.nullable or _zero(field.dataType) is not None)


def _zero(data_type: types.DataType) -> Column | None:
    """A constant that Spark knows is not null, with which an aggregate keeps its column's nullability."""
    if isinstance(data_type, _PLAIN_NUMBERS):
        return sf.lit(0).cast(data_type)
    if isinstance(data_type, types.DateType):
        return sf.expr("DATE '1970-01-01'")
    if isinstance(data_type, types.TimestampType):
        return sf.timestamp_micros(sf.lit(0))
    if isinstance(data_type, types.TimestampNTZType):
        return sf.expr("TIMESTAMP_NTZ '1970-01-01 00:00:00'")
    return None


def _snap(time: Column, data_type: types.DataType, step: int) -> Column:
    """The start of the bucket, in exact arithmetic that never consults the session's time zone."""
    if isinstance(data_type, types.TimestampType):
        seconds = sf.unix_seconds(time)
        return sf.timestamp_seconds(seconds - sf.pmod(seconds, sf.lit(step)))
    epoch = sf.expr("TIMESTAMP_NTZ '1970-01-01 00:00:00'")
    seconds = sf.floor((time - epoch).cast("decimal(19, 6)")).cast("bigint")
    return epoch + (seconds - sf.pmod(seconds, sf.lit(step))).cast("interval second")
