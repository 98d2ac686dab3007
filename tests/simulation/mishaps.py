"""What can happen to a simulation. Each function returns the name of the fault that took place, or
None if it found nothing to harm."""

import signal
import threading
import time

from tests.simulation.network import Connection
from tools.service import eventually

DISK_WAIT_SECONDS = 0.4
# About as long as a reload takes, and as many calls as it makes on the disk.
RELOAD_SECONDS, RELOAD_CALLS = 0.6, 200


def pause(rng):
    """From none to about two commits."""
    time.sleep(rng.choice([0, 0.04, 0.04, 0.15]) * rng.random())


def while_recording(simulation, machine, rng, harm):
    recording = threading.Thread(target=simulation.try_request, args=[machine])
    recording.start()
    time.sleep(rng.choice([0.002, 0.01, 0.1]) * rng.random())
    harm()
    recording.join()


def kill(simulation, machine, rng):
    while_recording(simulation, machine, rng, lambda: machine.tell_to_end(signal.SIGKILL))
    simulation.end(machine)
    simulation.start(machine)
    return "kill"


def kill_as_it_starts(simulation, machine, rng):
    simulation.end(machine)
    simulation.start(machine)
    time.sleep(rng.uniform(0.02, 0.15))
    simulation.end(machine)
    simulation.start(machine)
    return "kill"


def stop(simulation, machine, rng):
    simulation.network.mend()  # A worker hands its shards over through the broker.
    while_recording(simulation, machine, rng, lambda: machine.tell_to_end(signal.SIGTERM))
    simulation.end(machine)
    simulation.start(machine)
    return "rebalance" if simulation.is_group else "stop"


def wait_for_the_disk(machine, rng, seconds=DISK_WAIT_SECONDS):
    deadline = time.monotonic() + seconds
    while not machine.has_disk_failed() and time.monotonic() < deadline:
        time.sleep(0.005)
    has_failed = machine.has_disk_failed()
    pause(rng)
    machine.mend_disk()
    return f"disk: {machine.disk_fault}" if has_failed else None


def fail_disk(simulation, machine, rng):
    machine.fail_disk(rng.randint(1, 4))
    simulation.try_request(machine)
    return wait_for_the_disk(machine, rng)


def fail_disk_as_it_starts(simulation, machine, rng):
    simulation.end(machine)
    simulation.start(machine, failing_call=rng.randint(1, rng.choice([12, 60])))
    return wait_for_the_disk(machine, rng)


def harm_connections(simulation, rng, action):
    pause(rng)
    has_harmed = simulation.network.apply(action, rng.random(), rng.choice([0, 0.3, 1]))
    return f"broker: {action.__name__.replace('_', ' ')}" if has_harmed else None


def cut_connections(simulation, _machine, rng):
    return harm_connections(simulation, rng, Connection.cut)


def stall_connections(simulation, _machine, rng):
    """Until the network is next mended, which may be many hours on."""
    return harm_connections(simulation, rng, Connection.stall)


def lose_answers(simulation, _machine, rng):
    return harm_connections(simulation, rng, Connection.lose_next_answer)


def refuse_connections(simulation, _machine, rng):
    pause(rng)
    simulation.network.is_refusing = True
    simulation.network.apply(Connection.cut)
    return "broker: out of reach"


def kill_broker(simulation, _machine, rng):
    pause(rng)
    simulation.network.broker.kill()
    simulation.network.broker.start()
    return "broker: killed"


def draw_new_graph(simulation, rng):
    old = simulation.variant
    while simulation.variant == old:
        simulation.variant = simulation.workload.draw_variant(rng)
    simulation.write_graph()
    has_visits = getattr(simulation.variant, "least_page", None) is not None
    simulation.flags = ["--rebuild", "visits"] if has_visits and not simulation.is_group else []


def restart_with_new_graph(simulation, _machine, rng):
    draw_new_graph(simulation, rng)
    simulation.network.mend()
    for machine in simulation.running():
        simulation.end(machine, rng.choice([signal.SIGKILL, signal.SIGTERM]))
        simulation.start(machine)
        simulation.supervise()
    return "graph change"


def reload_new_graph(simulation, machine, rng):
    """Nothing else goes wrong meanwhile, so it must be taken on, and no lookup may fail."""
    simulation.settle()
    draw_new_graph(simulation, rng)
    simulation.pass_hours(1)
    count = machine.service.get("/v1/status")["reload"]["count"]
    while_recording(simulation, machine, rng, lambda: simulation.ask_to_reload(machine))

    def is_taken_on():
        answer = machine.service.http.post("/v1/features", json={"keys": [0]})
        state = machine.service.get("/v1/status")["reload"]
        if answer.status_code != 200 or (state["refused"] and not machine.may_fail):
            raise RuntimeError(answer.text, state)
        simulation.checks.unsettled_lookup(machine, simulation.now)
        return state["count"] > count and state["state"] == "idle"

    eventually(is_taken_on)
    return "reload"


def harm_a_reload(simulation, machine, rng):
    draw_new_graph(simulation, rng)
    simulation.ask_to_reload(machine)
    time.sleep(rng.uniform(0, RELOAD_SECONDS))
    harm = rng.choice([kill, kill, stop, cut_connections, lose_answers, refuse_connections])
    fault = harm(simulation, machine, rng)
    return fault and f"{fault} in a reload"


def fail_disk_in_a_reload(simulation, machine, rng):
    draw_new_graph(simulation, rng)
    machine.fail_disk(rng.randint(1, rng.choice([RELOAD_CALLS // 8, RELOAD_CALLS])))
    simulation.ask_to_reload(machine)
    simulation.try_request(machine)
    fault = wait_for_the_disk(machine, rng, RELOAD_SECONDS)
    return fault and f"{fault} in a reload"


def add_or_remove_worker(simulation, machine, rng):
    idle = [each for each in simulation.machines if not each.service]
    if idle and (len(idle) == 2 or rng.random() < 0.5):
        simulation.start(idle[0])
    else:
        simulation.network.mend()
        simulation.end(machine, rng.choice([signal.SIGKILL, signal.SIGTERM]))
    return "rebalance"


def lose_disk(simulation, machine, _rng):
    simulation.end(machine)
    machine.wipe()
    simulation.start(machine)
    return "disk: lost"


def freeze(_simulation, machine, rng):
    """For less or more than the group's timeout."""
    machine.signal(signal.SIGSTOP)
    time.sleep(rng.uniform(1, 3))
    machine.signal(signal.SIGCONT)
    return "rebalance"


# With their weights. The broker takes seconds to start, so it is seldom killed.
COMMON_MISHAPS = {
    kill: 12,
    kill_as_it_starts: 4,
    stop: 3,
    fail_disk: 16,
    fail_disk_as_it_starts: 12,
    cut_connections: 7,
    stall_connections: 7,
    lose_answers: 7,
    refuse_connections: 3,
    kill_broker: 0.15,
    restart_with_new_graph: 6,
}
MISHAPS_OF_A_SERVICE = COMMON_MISHAPS | {
    reload_new_graph: 4,
    harm_a_reload: 6,
    fail_disk_in_a_reload: 6,
}
MISHAPS_OF_A_GROUP = COMMON_MISHAPS | {add_or_remove_worker: 40, lose_disk: 6, freeze: 6}
