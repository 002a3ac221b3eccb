"""The tables of gp-envelope."""

from surfpipe.schema import SOURCE, Column, Schema

RECORD = Schema(
    Column("time_s", "float", "time along the record; or give --rate"),
    Column("...", "float", "one column a sensor, from the foot of the wall upwards"),
)
SENSORS = Schema(Column("sensor", "text", "a channel's name"), Column("z_m", "float", "its height"))
IMPACTS = Schema(
    SOURCE,
    Column("impact", "int", "its number in the record, from 1"),
    Column("sensor", "text", "with --per-sensor, the channel", optional=True),
    Column("status", "text", "ok, no_oscillation, dead (nothing above the noise) or clipped"),
    Column("p_max", "float", "the first crest, or the highest sample if nothing rings"),
    Column("p_min", "float", "the first trough"),
    Column("p_rel", "float", "the level that the oscillation relaxes to"),
    Column("unit", "text", "the unit of the pressures, which is the record's"),
    Column("t_max_s", "float", "the time of p_max"),
    Column("t_min_s", "float", "the time of p_min"),
    Column("z_max_m", "float", "with --sensors, the height of the highest pressure, or of this sensor"),
    Column("f_max_hz", "float", "five cycles over their duration"),
    Column("beta_pos_per_s", "float", "the decay rate of the crests"),
    Column("beta_neg_per_s", "float", "the decay rate of the troughs"),
    Column("rise_time_s", "float", "twice the time from half the peak to the peak"),
    Column("impulse", "float", "the first pulse's area above p_before, in unit × s"),
    Column("fit_quality", "float", "the share of the five cycles' variance that the fit explains"),
    Column("sensors_used", "int", "how many sensors were averaged"),
    Column("sensors", "text", "their names"),
    Column("p_before", "float", "the level just before the impact; it is not subtracted from the pressures"),
    Column("p_max_std", "float", "the standard deviation of p_max among those sensors"),
    Column("p_min_std", "float", "that of p_min"),
    Column("f_max_std_hz", "float", "that of the frequency"),
    Column("beta_pos_std_per_s", "float", "that of the crests' decay rate"),
    Column("beta_neg_std_per_s", "float", "that of the troughs' decay rate"),
)
