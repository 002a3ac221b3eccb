"""The tables of foam-detect."""

from surfpipe.schema import SOURCE, Column, Schema

CONTROL_POINTS = Schema(
    Column("x", "float", "a point's easting in projected metres"),
    Column("y", "float", "its northing"),
    Column("z", "float", "its height"),
    Column("u", "float", "its column in the picture"),
    Column("v", "float", "its row"),
)
PATCHES = Schema(
    SOURCE,
    Column("frame", "int", "the frame's number, from 0; a calm source keeps one row, null from here to active"),
    Column("time_s", "float", "its time since the first frame"),
    Column("x_px", "float", "the column of the enclosing ellipse's centre"),
    Column("y_px", "float", "its row"),
    Column("major_px", "float", "the ellipse's full length"),
    Column("minor_px", "float", "its full width"),
    Column("angle_deg", "float", "the major axis's angle from x towards y, 0 to 180"),
    Column("area_px", "int", "the patch's bright pixels"),
    Column("p_active", "float", "a score from 0 to 1 for active breaking"),
    Column("active", "bool", "whether that is at least 0.5"),
    Column("x_m", "float", "with --pixel-size or --camera, the centre; null at the horizon", optional=True),
    Column("y_m", "float", "the same", optional=True),
    Column("major_m", "float", "the length", optional=True),
    Column("minor_m", "float", "the width", optional=True),
    Column("area_m2", "float", "the area", optional=True),
    Column("record_s", "float", "the length of footage that was scanned"),
    Column("view_area_px", "int", "the area that was scanned"),
    Column("view_area_m2", "float", "the same", optional=True),
)
