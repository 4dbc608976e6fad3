import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from slantlab_annotations.imports.importing import DEMO

MANUAL = Path(__file__).parents[2] / "docs/api.md"


def test_the_manuals_examples_run(server, api, write, tmp_path):
    write("articles.csv", "title,text\nFerry,The ferry left. Its crooked owners cheated us.\nBus,The bus came.")
    environment = os.environ | {"SITE": server.url, "TOKEN": api.headers["Authorization"].split()[1], "no_proxy": "*"}
    examples, printed = re.findall(r"```(sh|python)\n(.*?)```", MANUAL.read_text(), re.DOTALL), ""
    for language, code in examples:
        runner = ["bash", "-eo", "pipefail", "-c"] if language == "sh" else [sys.executable, "-c"]
        printed += subprocess.check_output([*runner, code], env=environment, cwd=tmp_path, text=True)
        api.wait_until_idle()
    assert len((tmp_path / "harbour.jsonl").read_text().splitlines()) == 2
    assert re.search(r"(Ferry|Bus) \[False", printed)


@pytest.mark.skipif("SLANTLAB_FUZZ_EXAMPLES" not in os.environ, reason="a long run")
def test_schemathesis_finds_no_server_error(server, api, write, tmp_path):
    project = api.new_project("Fuzzed", DEMO)
    work = api.call("POST", f"{project}assignments/next/")
    api.call("PUT", f"{project}assignments/{work['id']}/annotation/", accept_suggestions=True)
    article = api.call("GET", f"{project}articles/")["results"][0]["id"]
    config = '[parameters]\n"path.slug" = "fuzzed"\n"path.number" = 0\n'
    for part, key in (("articles", article), ("assignments", work["id"])):
        config += f'[[operations]]\ninclude-path-regex = "/{part}/"\nparameters = {{ "path.key" = {key} }}\n'
    write("schemathesis.toml", config)
    options = [
        "--checks=not_a_server_error,response_schema_conformance",
        "--phases=fuzzing",
        "--seed=0",
        "--suppress-health-check=all",
    ]
    options += [f"--max-examples={os.environ['SLANTLAB_FUZZ_EXAMPLES']}", "--exclude-operation-id=revoke_token"]
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/api/v1/schema/", *options]
    command += ["--header", f"Authorization: {api.headers['Authorization']}"]
    result = subprocess.run(command, cwd=tmp_path, env=os.environ | {"no_proxy": "*"}, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-6000:]
