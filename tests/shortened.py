"""The short form of a profile's columns, written from its description in proto/profile.proto."""

from itertools import groupby

from google.protobuf.descriptor import FieldDescriptor
from harness import DATA


def short_numbers(values, has_indices):
    before = 0
    for value, run in groupby(values):
        repeats = len(list(run))
        if value != before:
            change = value - before
            yield 32 + (2 * (abs(change) - 1) + (change < 0) if has_indices else value)
            repeats -= 1
        yield from [31] * (repeats // 32) + [repeats % 32 - 1] * (repeats % 32 > 0)
        before = value


def shorten(profile):
    for table in profile.frames, profile.sites, profile.site_details, profile.growth:
        for field, column in table.ListFields():
            column[:] = list(short_numbers(column, field.type == FieldDescriptor.TYPE_UINT32))
    profile.shortened = True


def shortened_sample(schema):
    message = schema.RunMetadata.FromString((DATA / "format-2.pb").read_bytes())
    shorten(message.profile)
    return message
