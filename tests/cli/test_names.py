# SPDX-License-Identifier: GPL-2.0-or-later
import glob
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from support import PROGRAMS, SOURCE, Case, accesses, build, build_repaired_example, needs, needs_two_cpus

NESTED = ("ports[1].direction[1].packets", "ports[1].direction[1].drops")
SCENES = {
    "nested": NESTED,
    "bits-and-union": ("device.ready, device.busy", "device.state.code"),
    "variables": ("opened", "closed"),
    "heap": ("struct session.messages",),
    "heap-array": ("struct scores.points[1]",),
    "heap-locks": ("struct shard.readers", "struct shard.writers"),
    "thread-local": ("mailbox.sent", "mailbox.received"),
    "own-stack": ("local.sent", "local.received"),
}
# For the program only: a sanitized memc2c could not run on it.
JEMALLOC = [("sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {path}" exec "$@"', "sh") for path in glob.glob("/usr/lib/*/libjemalloc.so.2")]


@needs_two_cpus
class Names(Case):
    def check_scenes(self, program, scenes):
        for scene in scenes:
            with self.subTest(scene):
                self.assertFinds(self.profile(program, scene), "false-sharing", *SCENES[scene])

    def test_every_storage(self):
        self.check_scenes(build("names.c"), SCENES)

    def test_unoptimised(self):
        self.check_scenes(build("names.c", "-O0"), ("nested", "heap", "heap-locks", "own-stack"))

    def test_gcc_builds(self):
        for flags in (["-O1", "-gdwarf-4"], ["-O3", "-flto"], ["-gz"], ["-gsplit-dwarf"]):
            with self.subTest(flags):
                self.check_scenes(build("names.c", *flags), ("bits-and-union", "heap"))

    @needs("clang")
    def test_clang_builds(self):
        for flags in (["-O0", "-gdwarf-4"], ["-O3", "-gdwarf-5"]):
            with self.subTest(flags):
                self.check_scenes(build("names.c", *flags, compiler="clang"), ("nested", "heap", "thread-local"))

    def test_a_variable_defined_in_another_unit(self):
        (self.folder / "data.c").write_text("struct { long in, out; } flow __attribute__((aligned(256)));")
        (self.folder / "use.c").write_text(f"""#include "{PROGRAMS}/team.h"
            extern long flow[];
            static void *work(void *n) {{ while (RUNNING) INCREMENT(flow[(long)n]); return n; }}
            int main(void) {{ run_team(2, work); }}""")
        for compiler in filter(shutil.which, ("gcc", "clang")):
            program = build(self.folder / "use.c", self.folder / "data.c", compiler=compiler)
            self.assertFinds(self.profile(program), "false-sharing", "flow.in", "flow.out")

    def test_a_library_access_shows_the_caller(self):
        report = self.profile(build("names.c"), "heap-locks")
        self.assertIn(("enter", "pthread_mutex_lock"), {(a["function"], a["via"]) for a in accesses(report)})

    def test_call_chains(self):
        report = self.profile("-g", build("names.c", "-O1"), "heap-array")
        self.assertEqual([frame["function"] for frame in accesses(report)[0]["stack"][:2]], ["score", "heap_array"])

    def test_cxx(self):
        for level in ("-O0", "-O2"):
            report = self.profile(build("meters.cpp", level))
            self.assertFinds(report, "false-sharing", "Meter<int>.started", "Meter<int>.finished[1]")
            self.assertEqual(accesses(report)[0]["function"], "metering::measure")
        self.assertFinds(self.profile(build("meters.cpp"), "lanes"), "false-sharing", "Lane.guard")

    def test_a_vector_that_a_lambda_captured(self):
        finding, = self.profile(build("engines.cpp"))["findings"]
        self.assertEqual((finding["name"], [fix["action"] for fix in finding["fixes"]]), ("engines[]", ["pad-element"]))

    @needs("rustc")
    def test_rust(self):
        for flags in ([], ["-O"]):
            report = self.profile(build("ledger.rs", *flags))
            self.assertFinds(report, "false-sharing", "Ledger.credits", "Ledger.debits.0")
            self.assertEqual(accesses(report)[0]["function"], "ledger::post")
        self.assertIn("wrap `debits` in `#[repr(align(64))]", report["findings"][0]["fixes"][0]["text"])
        self.assertClean(self.profile(build("ledger.rs", "-O", "--cfg=fixed")))

    @needs("rustc")
    def test_a_rust_vector(self):
        finding, = self.profile(build("counts.rs", "-O"))["findings"]
        self.assertEqual(finding["name"], "counts[]")
        self.assertRegex(finding["fixes"][0]["text"], r"wrap each Atomic\S+ in .* grows from 8 to 64")

    @needs("go")
    def test_go(self):
        report = self.profile(build("tally.go"))
        self.assertFinds(report, "false-sharing", "main.tally.accepted", "main.tally.rejected")
        self.assertIn("add `_ [64]byte` before `rejected`", report["findings"][0]["fixes"][0]["text"])
        fixed = self.folder / "fixed.go"
        fixed.write_text((PROGRAMS / "tally.go").read_text().replace("\trejected ", "\t_ [64]byte\n\trejected "))
        self.assertClean(self.profile(build(fixed)))

    @needs("java", "javac")
    def test_java(self):
        subprocess.run(["javac", "-d", self.folder, PROGRAMS / "Turnstile.java"], check=True)
        report = self.profile("java", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "Turnstile")
        os.remove(f"/tmp/perf-{report['lines'][0]['pid']}.map")
        self.assertEqual(report["findings"][0]["verdict"], "false-sharing")
        annotation, javac, java, subclass = re.findall("`(.*?)`", report["findings"][0]["fixes"][0]["text"])
        marked = self.folder / "Turnstile.java"
        source = (PROGRAMS / "Turnstile.java").read_text().replace("volatile", f"{annotation} volatile")
        marked.write_text(f"import java.util.concurrent.atomic.AtomicLong; {subclass}\n{source}")
        subprocess.run([*javac.split(), marked], check=True)
        subprocess.run([*java.split(), "-version"], check=True, capture_output=True)
        self.assertIn("void Turnstile.enter()", {access["function"] for access in accesses(self.report())})

    def split_debug(self):
        program = shutil.copy(build("names.c", "-Wl,--build-id"), self.folder)
        subprocess.run(["objcopy", "--only-keep-debug", program, self.folder / "names.debug"], check=True)
        subprocess.run(["strip", program], check=True)
        return program

    def test_debuglink(self):
        program = self.split_debug()
        subprocess.run(["objcopy", "--add-gnu-debuglink=names.debug", program], cwd=self.folder, check=True)
        self.assertFinds(self.profile(program, "nested"), "false-sharing", *NESTED)

    @needs("debuginfod-find")
    def test_debuginfod(self):
        program = self.split_debug()
        notes = subprocess.run(["readelf", "-n", program], capture_output=True, text=True).stdout
        served = Path(build("names.c")).parent / "buildid" / notes.split("Build ID: ")[1].split()[0]
        served.mkdir(parents=True)
        shutil.move(self.folder / "names.debug", served / "debuginfo")
        env = {"DEBUGINFOD_URLS": f"file://{served.parents[1]}", "DEBUGINFOD_CACHE_PATH": str(self.folder / "cache")}
        self.assertFinds(self.profile(program, "nested", env=env), "false-sharing", *NESTED)

    def test_without_debug_information(self):
        report = self.profile(build("names.c", "-g0"), "nested")
        self.assertFinds(report, "false-sharing", "ports+24", "ports+28")
        self.assertIn("-g", report["findings"][0]["hint"])
        self.assertEqual({a["name"] for a in accesses(self.profile(build("names.c", "-s"), "nested"))}, {None})

    def test_a_recording_stands_alone(self):
        program = shutil.copy(build("names.c"), self.folder)
        before = self.profile(program, "nested")
        shutil.copy(build("verdicts.c"), program)
        self.assertEqual(self.report(), before)
        os.remove(program)
        self.assertFinds(self.report("--line-size", 128, "--time", "0.1,0.4"), "false-sharing", *NESTED)

    def test_a_program_deleted_during_the_run_is_still_named(self):
        shutil.copy(build("names.c"), self.folder)
        self.memc2c("record", "sh", "-c", "./names nested; rm names")
        self.assertFinds(self.report(), "false-sharing", *NESTED)

    def test_another_build_is_never_used_for_names(self):
        shutil.copy(build("names.c"), self.folder)
        self.memc2c("record", "sh", "-c", f"./names nested; cp {build('verdicts.c')} names")
        self.assertLessEqual({a["name"] for a in accesses(self.report())}, {None, *NESTED})
        self.assertLessEqual({a["file"] for a in accesses(self.report())}, {None, str(PROGRAMS / "names.c")})


@needs_two_cpus
class Advice(Case):
    def test_following_it_removes_the_finding(self):
        for scene, advice in (("nested", "alignas(64) on `drops`"), ("heap", "aligned_alloc(64, 64)"),
                              ("variables", "alignas(64) on the variables"), ("heap-locks", "alignas(64) on `writers`")):
            with self.subTest(scene):
                self.assertIn(advice, self.profile(build("names.c"), scene)["findings"][0]["fixes"][0]["text"])
                self.assertClean(self.profile(build("names.c", "-DFIXED"), scene))

    def test_an_interleaved_loop_is_dealt_out_in_blocks(self):
        finding, = self.profile(build("verdicts.c"), "interleaved")["findings"]
        self.assertEqual((finding["name"], finding["fixes"][0]["action"]), ("cells[]", "split-in-blocks"))
        self.assertClean(self.profile(build("verdicts.c"), "blocked"))

    def test_the_example(self):
        example = SOURCE / "examples" / "job_queue.c"
        self.assertFinds(self.profile(build(example)), "false-sharing", "stats.parsed", "stats.stored")
        self.assertClean(self.profile(build_repaired_example()))


@needs_two_cpus
class Heap(Case):
    def check_sessions(self, *allocator):
        finding, = self.profile("--heap", *allocator, build("names.c"), "heap")["findings"]
        self.assertIn("two separate 16-byte objects from session_open, names.c:", finding["subject"])

    def test_glibc(self):
        self.check_sessions()

    @unittest.skipUnless(JEMALLOC, "needs jemalloc")
    def test_jemalloc(self):
        self.check_sessions(*JEMALLOC[0])

    def test_the_users_own_preloads_come_after_the_shim(self):
        done = self.memc2c("record", "--heap", "printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"})
        self.assertRegex(done.stdout, r"^/\S+:libm.so.6$")

    def test_operator_new(self):
        allocation, = self.profile("--heap", build("meters.cpp"), "lanes")["findings"][0]["allocations"]
        self.assertEqual((allocation["size"], allocation["function"]), (80, "main"))

    def test_large_objects_and_lifetimes(self):
        for size in (5000, 3 << 20):
            allocation, = self.profile("--heap", build("heap_user.c"), size)["findings"][0]["allocations"]
            self.assertEqual((allocation["size"], allocation["freed_objects"]), (size, 1))
            self.assertGreater(allocation["longest_lifetime_ns"], 0.29e9)

    def test_objects_keep_their_places(self):
        for allocator in (), *JEMALLOC:
            plain = self.memc2c("record", *allocator, build("heap_user.c")).stdout
            self.assertEqual(self.memc2c("record", "--heap", *allocator, build("heap_user.c")).stdout, plain)
