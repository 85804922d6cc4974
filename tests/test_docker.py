"""What can be checked without a Docker engine: the compose file, and the image's commands run directly."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from portside.settings.layers import resolve
from portside.settings.sources import environment_layers
from tests.support.needs import program
from tests.support.service import Service
from tests.support.valkey import PASSWORD, ValkeyServer

DOCKER = Path(__file__).parents[1] / "docker"


@pytest.fixture(scope="module")
def services():
    import yaml

    command = [
        program("docker-compose"),
        *(f"--profile={name}" for name in ("searxng", "crawl4ai", "valkey")),
        "config",
    ]
    env = {"PATH": os.environ["PATH"], "CRAWL4AI_API_TOKEN": "shared", "VALKEY_PASSWORD": PASSWORD}
    return yaml.safe_load(subprocess.check_output(command, cwd=DOCKER, env=env))["services"]


def published(service):
    """Compose 1 prints a port as text, and later ones as an object."""
    (port,) = service["ports"]
    return port.rpartition(":")[0] if isinstance(port, str) else f"{port['host_ip']}:{port['published']}"


def test_the_profiles_are_optional_on_loopback_and_wired_in(services):
    portside = services["portside"]
    assert (portside["network_mode"], portside.get("ports"), portside.get("profiles")) == ("host", None, None)
    settings = resolve(environment_layers({name: text for name, text in portside["environment"].items() if text}))
    for name, url in (("searxng", settings.engines.searxng.endpoint), ("crawl4ai", settings.crawl4ai.url)):
        assert services[name]["profiles"] == [name]
        assert url.startswith("http://127.0.0.1:")
        assert url == f"http://{published(services[name])}"
    token = services["crawl4ai"]["environment"]["CRAWL4AI_API_TOKEN"]
    assert settings.crawl4ai.auth_header_value.get_secret_value() == f"Bearer {token}" == "Bearer shared"


def test_valkey_starts_with_its_options_and_its_password(services):
    assert (services["valkey"]["profiles"], published(services["valkey"])) == (["valkey"], "127.0.0.1:6379")
    _, *options = services["valkey"]["command"]
    with ValkeyServer(*options) as server:
        assert server.client.config_get("maxmemory-policy") == {"maxmemory-policy": "allkeys-lru"}


def test_the_seccomp_profile_leaves_chromium_its_sandbox(services):
    (name,) = [option[len("seccomp=") :] for option in services["portside"]["security_opt"] if "seccomp" in option]
    refused = {call for rule in json.loads((DOCKER / name).read_text())["syscalls"] for call in rule["names"]}
    assert "bpf" in refused
    assert not refused & {"clone", "unshare", "setns", "chroot"}


def test_the_images_command_serves_and_its_health_check_tells():
    program("sh")
    health_check, command = map(json.loads, re.findall(r"CMD (\[.*\])", (DOCKER / "Dockerfile").read_text()))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {"PATH": path, "PORT": str(port), "PORTSIDE_TOKEN": "secret", "http_proxy": "http://127.0.0.1:9"}
    with Service(env, command) as service:
        assert service.port == port
        assert subprocess.run(health_check, env=env).returncode == 0
    assert subprocess.run(health_check, env=env, capture_output=True).returncode == 1
