# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the quick tests side by side, and then, one at a time, the live ones that need an idle machine."""
import argparse
import concurrent.futures
import multiprocessing
import os
import sys
import time
import unittest
from dataclasses import dataclass
from typing import Iterator

# With --strict, a skip for any other reason fails the run.
EXPECTED_SKIPS = {
    "needs the captures",  # outside data that the project may not ship
}


@dataclass
class Outcome:
    name: str
    seconds: float
    failures: list[str]
    skips: list[str]


# A global, so that forked workers find a test by its number and need not unpickle it.
tests: list[unittest.TestCase] = []


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def is_live(test: unittest.TestCase) -> bool:
    method = getattr(test, test.id().rpartition(".")[2], None)
    return hasattr(test, "runs_alone") or hasattr(method, "runs_alone")


def run_test(number: int) -> Outcome:
    result, start = unittest.TestResult(), time.monotonic()
    unittest.TestSuite([tests[number]]).run(result)
    failures = [f"{test}\n{trace}" for test, trace in result.errors + result.failures]
    return Outcome(tests[number].id(), time.monotonic() - start, failures, [reason for _, reason in result.skipped])


def run_tests(only: str | None) -> Iterator[Outcome]:
    quick = [number for number, test in enumerate(tests) if not is_live(test)]
    live = [number for number, test in enumerate(tests) if is_live(test)]
    if only != "live":
        with concurrent.futures.ProcessPoolExecutor(len(os.sched_getaffinity(0)), multiprocessing.get_context("fork")) as pool:
            yield from pool.map(run_test, quick)
    if only != "quick":
        yield from map(run_test, live)


def report(outcome: Outcome, verbose: bool, strict: bool) -> bool:
    """Prints what went wrong, and returns whether the test passed."""
    unexpected = [reason for reason in outcome.skips if strict and reason not in EXPECTED_SKIPS]
    if verbose:
        print(f"{outcome.seconds:5.1f} s  {outcome.name}")
    for reason in outcome.skips:
        print(f"{'UNEXPECTED SKIP' if reason in unexpected else 'skipped'}: {outcome.name}: {reason}")
    for failure in outcome.failures:
        print(f"\nFAILED: {failure}")
    sys.stdout.flush()
    return not outcome.failures and not unexpected


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/run", description=__doc__)
    parser.add_argument("--only", choices=["quick", "live"], help="run one kind of test")
    parser.add_argument("--strict", action="store_true", help="fail on a skip that is not expected")
    parser.add_argument("-v", "--verbose", action="store_true", help="print each test and its time")
    parser.add_argument("names", nargs="*", help="modules, classes or tests (default: all)")
    arguments = parser.parse_args()
    loader, start = unittest.TestLoader(), time.monotonic()
    tests.extend(flatten(loader.loadTestsFromNames(arguments.names) if arguments.names else loader.discover(".")))
    passed = [report(outcome, arguments.verbose, arguments.strict) for outcome in run_tests(arguments.only)]
    print(f"{len(passed)} tests in {time.monotonic() - start:.0f} s, {passed.count(False)} failed")
    sys.exit(0 if passed and all(passed) else 1)


if __name__ == "__main__":
    main()
