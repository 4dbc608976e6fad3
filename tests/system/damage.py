"""What happens to backups on full disks, in broken transfers and on failing drives."""

import tarfile


def damaged_copies(file, *, every_byte_is_checked):
    """Each with its name. The first format cannot tell a change to the dump's table of contents."""
    whole = file.read_bytes()
    with tarfile.open(file) as archive:
        members = archive.getmembers()
    half, last = len(whole) // 2, members[-1]

    def flipped(place):
        return whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]

    yield "cut after the dump", whole[: members[1].offset]
    yield "cut before the last member", whole[: last.offset]
    yield "cut within a member", whole[:half]
    yield "second half zeroed", whole[:half] + bytes(len(whole) - half)
    yield "last member zeroed", whole[: last.offset] + bytes(len(whole) - last.offset)
    yield "a member lost", whole[: members[2].offset] + whole[members[3].offset :]
    yield "a bit of a model", flipped(members[1].offset_data + members[1].size // 2)
    yield "a bit of the last member", flipped(last.offset_data + last.size // 2)
    end_of_dump = members[0].offset_data + members[0].size
    yield "the dump's end zeroed", whole[: end_of_dump - 4000] + bytes(4000) + whole[end_of_dump:]
    if every_byte_is_checked:
        yield "a bit of the dump", flipped(members[0].offset_data + 2000)


def check_refuses_damage(installation, file, *, every_byte_is_checked):
    for name, content in damaged_copies(file, every_byte_is_checked=every_byte_is_checked):
        (damaged := file.with_name("damaged.tar")).write_bytes(content)
        result = installation.run("restore", damaged)
        assert (result.returncode, "is damaged" in result.stderr) == (1, True), (name, result.stderr)
        assert not (installation.home / "models").exists(), name
