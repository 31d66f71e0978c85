import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import inarow

KILLS = """
import os, random, signal, time, own_nets, torch, torch._dynamo

def learn(out, is_killed):
    # A fork is spared the seconds that importing PyTorch takes.
    reading, writing = os.pipe()
    if not (child := os.fork()):
        os.dup2(writing, 2)
        torch.manual_seed(1)
        net = own_nets.Small()
        own_nets.short_run(out, 12, net=net, optimizer=torch.optim.Adam(net.parameters()))
        os._exit(0)
    os.close(writing)
    with open(reading) as news:
        assert any((" games" if is_killed else "generation  12") in line for line in news)
        if is_killed:
            time.sleep(delays.uniform(0, 0.1))
            os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == 0 or is_killed

delays = random.Random(0)
for is_killed in [True] * 10 + [False]:
    learn("killed", is_killed)
learn("whole", False)
"""


def start(code):
    path = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
    return subprocess.Popen([sys.executable, "-c", path + code], stderr=subprocess.PIPE, text=True)


def wait_for(process, words):
    assert any(words in line for line in process.stderr)


def test_a_run_killed_ten_times_ends_with_the_same_weights():
    with start(KILLS) as process:
        errors = process.communicate()[1]
    assert process.returncode == 0, errors
    files = [Path(out, "model.safetensors").read_bytes() for out in ["whole", "killed"]]
    assert files[0] == files[1]


ENDLESS = {
    "analyze": "inarow.Engine('net:ms=9999999', 'gomoku').analyze(inarow.Position('gomoku', 'h8'))",
    "selfplay": "inarow.selfplay('gomoku', 'net:sims=999999', games=9, out='out')",
    "tournament": "inarow.tournament('gomoku', ['uct:ms=999999', 'net:ms=999999'], out='out')",
    "run": "import own_nets; own_nets.short_run(generations=9999, net=own_nets.Small)",
}


@pytest.mark.parametrize("work", ENDLESS)
def test_ctrl_c_ends_any_work_and_the_interpreter_lives_on(work):
    code = f"""
import inarow, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
for sitting in range(2):
    try:
        print("0 games" if {work != "run"} else "", file=sys.stderr)
        {ENDLESS[work]}
    except KeyboardInterrupt:
        print("stopped", file=sys.stderr)
"""
    with start(code) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        for _ in range(2):
            wait_for(process, " games")
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            wait_for(process, "stopped")
        assert process.wait() == 0
        watchdog.cancel()


def test_other_threads_run_during_a_search():
    engine, position = inarow.Engine("net:ms=500", "gomoku"), inarow.Position("gomoku", "h8")
    search = threading.Thread(target=engine.analyze, args=[position])
    search.start()
    turns = 0
    while search.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 10
