"""Matching by meaning, through the real libraries, with a network so small that it only knows a few synonyms."""

import hashlib
import json
import shutil
import sys

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save

from tests.support.pages import SENTENCE, article
from tests.support.service import LOOPBACK_ONLY, Service, run_cli

MEANINGS = ["car automobile", "doctor physician", "north south", "zebra"]
PAGE = article(
    *[SENTENCE] * 5,
    "An automobile waits behind the customs shed all winter.",
    "The fee for a physician is nine crowns.",
    *[SENTENCE] * 5,
    "The fee, and any late fee, for a berth is two crowns.",
    "港口的汽车停在海关后面。",
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    words = {word: at for at, group in enumerate(MEANINGS) for word in group.split()}
    table = np.vstack([np.zeros(len(MEANINGS)), np.eye(len(MEANINGS))[list(words.values())]]).astype(np.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "synonyms",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table, "table")],
    )
    save(helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)]), folder / "model.onnx")
    flags = dict.fromkeys(("clean_text", "handle_chinese_chars", "lowercase", "strip_accents"), True)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "BertNormalizer", **flags},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: at for at, word in enumerate(("[UNK]", *words))},
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def with_model(model):
    return LOOPBACK_ONLY | {"PORTSIDE_SEMANTIC__MODEL": str(model), "PORTSIDE_SEMANTIC__TIMEOUT_MS": "20000"}


@pytest.fixture(scope="module")
def semantic(folder):
    with Service(with_model(folder)) as running:
        yield running


def doctor(service):
    return next(check for check in service.call("doctor")["checks"] if check["name"] == "semantic")


def test_meaning_reorders_what_words_found(service, semantic, origin):
    asked = {"url": origin.serve("/", PAGE), "query": "fee of a doctor", "limit": 60}
    assert "berth" in service.call("fetch", **asked)["content"]
    found = semantic.call("fetch", **asked)
    assert (found["passages"][0]["text"], found["warnings"]) == ("The fee for a physician is nine crowns.", [])
    assert "by meaning" in doctor(semantic)["detail"]
    assert doctor(service)["ok"]


def test_a_passage_with_no_word_of_the_query_is_found_and_said_to_be_so(semantic, origin):
    url = origin.serve("/", PAGE)
    found = semantic.call("fetch", url=url, query="car")
    assert found["content"] == "An automobile waits behind the customs shed all winter."
    assert "near it in meaning" in found["warnings"][0]
    assert semantic.call("fetch", url=url, query="zebra")["passages"] == []


def test_words_alone_pick_rows_and_read_a_script_that_the_model_lacks(semantic, origin):
    rows = origin.serve("/rows", "Boat,Quay\n" + "Otter,north\nHeron,south\n" * 40, "text/csv")
    assert "south" not in semantic.call("fetch", url=rows, query="north")["content"]
    found = semantic.call("fetch", url=origin.serve("/", PAGE), query="汽车", limit=20)
    assert (found["content"], found["warnings"]) == ("港口的汽车停在海关后面。", [])


def test_a_late_model_leaves_the_answer_to_words_and_serves_the_next_call(folder, origin):
    asked = {"url": origin.serve("/", PAGE), "query": "fee of a doctor", "limit": 60}
    with Service(LOOPBACK_ONLY | {"PORTSIDE_SEMANTIC__TIMEOUT_MS": "20000"}) as cold:
        cold.config.write_text(f"[semantic]\nmodel = {json.dumps(str(folder))}")
        late = cold.call("fetch", {"semantic": {"timeout_ms": 1}}, **asked)
        assert "berth" in late["content"]
        assert "by words alone" in late["warnings"][0]
        assert "physician" in cold.call("fetch", **asked)["content"]


def test_a_missing_or_damaged_model_is_named_with_the_remedy(folder, origin, tmp_path):
    damaged = shutil.copytree(folder, tmp_path / "damaged")
    (damaged / "model.onnx").write_bytes((folder / "model.onnx").read_bytes()[:50])
    url = origin.serve("/", PAGE)
    with Service(LOOPBACK_ONLY | {"HF_ENDPOINT": origin.url, "PORTSIDE_SEMANTIC__TIMEOUT_MS": "20000"}) as service:
        for model, cause in (("some/model", "Run portside model"), (tmp_path, "holds no"), (damaged, "does not load")):
            service.config.write_text(f"[semantic]\nmodel = {json.dumps(str(model))}")
            found = service.call("fetch", url=url, query="berth", limit=60)
            assert "two crowns" in found["content"]
            assert "by words alone" in found["warnings"][0]
            assert cause in found["warnings"][0]
            assert (doctor(service)["ok"], cause in doctor(service)["detail"]) == (False, True)
    assert {seen.path for seen in origin.requests} == {"/"}


@pytest.mark.skipif(sys.platform != "linux", reason="the download folder is moved by XDG_DATA_HOME")
def test_one_command_downloads_a_model_and_turns_it_on(folder, origin, tls_origin, tmp_path):
    files = {"tokenizer.json": folder / "tokenizer.json", "onnx/model.onnx": folder / "model.onnx"}
    hub = tls_origin
    hub.serve("/api/models/a/b/tree/main", [{"type": "file", "path": path, "size": 1, "oid": "0"} for path in files])
    for path, file in files.items():
        headers = {"X-Repo-Commit": "0" * 40, "ETag": hashlib.sha256(file.read_bytes()).hexdigest()}
        hub.serve(f"/a/b/resolve/main/{path}", file.read_bytes(), "application/octet-stream", headers=headers)
    (config := tmp_path / "config.toml").touch()
    places = dict.fromkeys(("XDG_DATA_HOME", "HF_HOME"), str(tmp_path))
    env = LOOPBACK_ONLY | places | {"HF_ENDPOINT": hub.url, "PORTSIDE_CONFIG": str(config)}
    env["PORTSIDE_NETWORK__CA_FILE"] = hub.ca_file
    for name, cause in (("a/other", "could not be downloaded"), ("/no/such/folder", "neither a folder")):
        failed = run_cli("model", name, env=env)
        assert (bool(failed.returncode), cause in failed.stderr, config.read_text()) == (True, True, "")
    done = run_cli("model", "a/b", env=env)
    assert done.returncode == 0, done.stderr
    assert 'model = "a/b"' in config.read_text()
    env["PORTSIDE_SEMANTIC__TIMEOUT_MS"] = "20000"
    assert "automobile" in run_cli("fetch", origin.serve("/", PAGE), "--query", "car", env=env).stdout
