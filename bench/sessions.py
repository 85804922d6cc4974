"""Many browser sessions, some of them killed halfway: what is left of processes and memory.

Run as `python -m bench.sessions [COUNT]`. Those that are left open are pushed out by newer ones.
"""

import sys
import time
from collections import Counter
from contextlib import suppress

import httpx2
import psutil

from bench.harness import MB, isolate, tree_memory
from tests.support.berths import serve_berths
from tests.support.browsing import Agent, click, step
from tests.support.origin import Origin
from tests.support.service import Service, eventually

REPORTS = 8
# The whole browser is killed this often.
BROWSER_KILLED_EVERY = 90
FATES = ("closed", "closed", "left open", "hung up on", "out of time", "closed", "hung", "closed", "renderer killed")


def browser_processes(service, word=""):
    found = []
    for child in service.children():
        with suppress(psutil.Error):
            if child.name().startswith(("chrom", "node", "MainThread")) and word in " ".join(child.cmdline()):
                found.append(child)
    return found


def kill(processes):
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def run_one(service, origin, fate):
    agent, before = Agent(service), browser_processes(service, "--type=renderer")
    entry = agent.open(f"{origin.url}/book", step("type", "Vessel", "Maud"))
    assert "Maud" in entry["content"], entry
    waiting = [step("wait", text="Never")]
    if fate == "hung up on":
        with suppress(httpx2.TimeoutException):
            call = {"tool": "browse", "args": {"session": agent.session, "steps": waiting}}
            service.http.post("/invoke", json=call, timeout=0.2)
    elif fate == "out of time":
        assert agent.do(*waiting, timeoutMs=300)["error"]["code"] == "timeout"
    elif fate == "hung":
        assert agent.do(click("Hang"), url=f"{origin.url}/hang", timeoutMs=1500)["error"]["code"] == "timeout"
    elif fate.endswith("killed"):
        renderers = set(browser_processes(service, "--type=renderer")) - set(before)
        kill(renderers if fate == "renderer killed" else browser_processes(service, "chrom"))
        assert "crashed" in agent.do()["error"]["message"]
    if fate in ("closed", "hung"):
        assert agent.do(step("close"))["status"] == "ok"
    return agent


def main():
    isolate()
    count, fates, agents = int(sys.argv[1]) if sys.argv[1:] else 200, Counter(), []
    with Service() as service, Origin() as origin:
        serve_berths(origin)
        origin.serve("/hang", "<button onclick='while (true);'>Hang</button>")
        process = psutil.Process(service.process.pid)
        print("| Sessions | The service, MB | With the browser, MB | Open files |\n|---|---|---|---|")
        for number in range(1, count + 1):
            fate = FATES[number % len(FATES)] if number % BROWSER_KILLED_EVERY else "browser killed"
            fates[fate] += 1
            agents.append(run_one(service, origin, fate))
            if number % max(count // REPORTS, 1) == 0:
                own, whole = process.memory_full_info().uss // MB, tree_memory([process]) // MB
                print(f"| {number} | {own} | {whole} | {process.num_fds()} |", flush=True)
        for agent in agents:
            agent.do(step("close"))
        with suppress(AssertionError):
            eventually(lambda: not browser_processes(service))
        time.sleep(1)
        print(dict(fates))
        print(f"At the end: {len(browser_processes(service))} browser processes, {process.num_fds()} open files")
        print(f"Errors in the log: {service.log().count('Traceback') + service.log().count('ERROR')}")


if __name__ == "__main__":
    main()
