import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from slantlab_annotations.imports.importing import DEMO
from tests.samples import basil_files


def records(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_convert_and_analyze_need_no_database(installation):
    converted, analysed = (records(installation.run(command, DEMO)) for command in ("convert", "analyze"))
    assert [record | {"prediction": None} for record in analysed] == converted
    assert all(len(record["prediction"]["bias"]) == len(record["sentences"]) for record in analysed)
    assert not (installation.home / "postgres").exists()


def test_manage_py_is_the_same_command(installation):
    command = [sys.executable, Path(__file__).parents[2] / "manage.py", "convert", DEMO]
    assert subprocess.check_output(command, text=True) == installation.run("convert", DEMO).stdout


def test_import_train_and_export_without_a_server(installation, write, tmp_path):
    for name, content in basil_files(2).items():
        write(name, content)
    assert "Articles added: 6." in installation.run("import", "Ferry votes", tmp_path / "basil").stdout
    trained = installation.run("train", "ferry-votes", "--output", tmp_path / "model")
    assert json.loads(trained.stdout)["version"] == 1
    [first, *_] = records(installation.run("analyze", tmp_path / "basil", "--model", tmp_path / "model"))
    assert [score > first["prediction"]["threshold"] for score in first["prediction"]["bias"]] == [False, True, False]
    assert [record["labels"]["bias"] for record in records(installation.run("export", "Ferry votes"))] == [
        [False, True, False]
    ] * 6
    assert not (installation.home / "postgres/data/postmaster.pid").exists()


def test_explain_gives_json_or_a_page_that_stands_alone(installation, write, demo, tmp_path):
    article = write("a.txt", f"<b>Bold</b> words. {demo[0].text}")
    [found] = records(installation.run("explain", article, "--level", "markers", "--samples", 50))
    assert (found["level"], list(found["features"][0]["saliency"])) == ("markers", ["left", "center", "right"])
    assert installation.run("explain", article, "--sentence", 0, "--html", tmp_path / "why.html").returncode == 0
    page = (tmp_path / "why.html").read_text()
    assert ("Lowers it by" in page, "<b>Bold" in page, "href=" in page, "src=" in page) == (True, False, False, False)


def test_an_export_without_text_is_joined_back(installation, tmp_path):
    installation.run("import", "demo", DEMO)
    installation.run("export", "demo", "--no-text", "--output", tmp_path / "bare.jsonl")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["bare.README.md", "bare.jsonl"]
    assert records(installation.run("join-text", tmp_path / "bare.jsonl", DEMO)) == installation.exported("demo")


def test_the_encoder_comes_from_a_folder_without_a_network(installation, tmp_path):
    from huggingface_hub import hf_hub_download

    for name in ("config.json", "model.safetensors", "tokenizer.json"):
        (copy := tmp_path / "pretrained/FacebookAI/roberta-base" / name).parent.mkdir(parents=True, exist_ok=True)
        copy.symlink_to(hf_hub_download("FacebookAI/roberta-base", name))
    offline = {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1", "SLANTLAB_PRETRAINED": str(tmp_path / "pretrained")}
    assert records(installation.run("analyze", DEMO, SLANTLAB_HOME=str(tmp_path), **offline)) == records(
        installation.run("analyze", DEMO)
    )


def test_failures_are_plain_messages(installation, write, tmp_path):
    bad = write("bad.jsonl", '{"text": "A."}\nnot json')
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, environment, message in [
            (("convert", bad), {}, "bad.jsonl, line 2: not valid JSON"),
            (("import", "half", DEMO, bad), {}, "bad.jsonl, line 2: not valid JSON"),
            (("export", "half"), {}, "There is no project called 'half'"),
            (("analyze", DEMO, "--model", tmp_path), {}, "is not a model folder"),
            (("evaluate", "basil", "--data", tmp_path), {}, "does not hold BASIL"),
            (("up", "--port", taken.getsockname()[1]), {}, "is taken"),
            (("export", "x"), {"DATABASE_URL": f"postgresql:///x?host={tmp_path}"}, "The database did not answer"),
            (("up", "--host", "0.0.0.0"), {}, "also give the public URL"),
            (("export", "x"), {"DATABASE_URL": "sqlite:///x"}, "DATABASE_URL must name a PostgreSQL database"),
            (
                ("analyze", DEMO),
                {"SLANTLAB_HOME": str(tmp_path), "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"},
                "The model FacebookAI/roberta-base is not on this machine",
            ),
        ]:
            result = installation.run(*arguments, **environment)
            assert (result.returncode, result.stdout) == (1, ""), arguments
            assert message in result.stderr
            assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("slantlab.wsgi, slantlab.web.urls", "torch scipy sklearn"), ("slantlab.cli", "torch django numpy")],
)
def test_what_starts_often_imports_nothing_heavy(installation, module, unwanted):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True)
    assert set(unwanted.split()).isdisjoint(loaded.split())


def test_a_codebook_from_a_file_keeps_its_answers_unless_told(installation, write):
    def ask(options, *more):
        text = f"variables:\n  - {{name: frame, unit: article, kind: one, question: Which, options: [{options}]}}"
        return installation.run("codebook", "Frames", write("codebook.yaml", text), *more)

    assert ask("conflict, money, morality").stdout == "The codebook is at version 2.\n"
    assert installation.run("import", "Frames", write("a.csv", "text,Frame\nFares rose.,MONEY\n")).returncode == 0
    merged = "{name: conflict, formerly: money}, morality"
    refused = ask(merged)
    assert (refused.returncode, "1 answer of “money” will count as “conflict”" in refused.stderr) == (1, True)
    assert ask(merged, "--yes").returncode == 0
    assert [record["labels"]["answers"] for record in installation.exported("Frames")] == [{"frame": "conflict"}]
    assert "formerly:\n    - money" in installation.run("codebook", "Frames").stdout
