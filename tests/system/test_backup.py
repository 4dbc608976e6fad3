import stat

from slantlab_annotations.imports.importing import DEMO
from tests.system.damage import check_refuses_damage
from tests.system.running import Api, new_installation


def test_a_backup_of_a_running_site_restores_to_the_same_exports_and_predictions(server, api, tmp_path):
    project, file = api.new_project("Harbour", DEMO), tmp_path / "backup.tar"
    work = api.call("POST", f"{project}assignments/next/")
    api.call("PUT", f"{project}assignments/{work['id']}/annotation/", bias=[True] * len(work["sentences"]))
    snapshot = f"{project}snapshots/{api.call('POST', f'{project}snapshots/', name='First')['id']}/file/"
    for step in ("retrain/", "versions/1/promote/"):
        api.call("POST", project + step)
        api.wait_until_idle()
    before = api.exported(project)
    assert server.run("backup", file).returncode == 0
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "exists already" in server.run("backup", file).stderr
    assert "already running" in server.run("restore", file).stderr

    with new_installation() as copy:
        check_refuses_damage(copy, file, every_byte_is_checked=True)
        assert not (copy.home / "postgres").exists()
        copy.run("export", "harbour")  # sets an empty database up
        assert copy.run("restore", file).returncode == 0
        assert copy.exported("harbour") == before
        assert "already has accounts or projects" in copy.run("restore", file).stderr

        with copy.up(), Api.signed_in(copy.url, "admin", server.password) as restored:
            assert restored.get(snapshot).content == api.get(snapshot).content
            for number in (0, 1):
                restored.call("POST", f"{project}versions/{number}/promote/")
                restored.wait_until_idle()
            assert restored.exported(project) == before
