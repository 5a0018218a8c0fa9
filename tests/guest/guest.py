# SPDX-License-Identifier: GPL-2.0-or-later
"""Boots Debian's kernels under QEMU, with memc2c and test programs in the initramfs."""
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from support import BUILD_FOLDER, MEMC2C, SOURCE, build  # noqa: E402

CACHE = Path(os.environ.get("MEMC2C_GUEST_CACHE", BUILD_FOLDER / "guest"))
LIBRARIES = re.findall(r"\S+-dev", re.search(r'build_packages="(.*?)"', (SOURCE / "bootstrap").read_text(), re.S)[1])
CROSS = "aarch64-linux-gnu"
# Debian's cross GCC is too old for memc2c itself. It builds the programs that memc2c profiles.
CROSS_COMPILER = f"clang-22 --target={CROSS}"
STEP_SECONDS, GUEST_SECONDS = 30, 300

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev; mount -t tmpfs tmp /tmp
mount -t tracefs tracefs /sys/kernel/tracing
cd /tmp
# A step that hangs is killed, and so fails with status 137.
step() { name=$1; shift; timeout -s KILL $step_seconds "$@" >/out 2>&1; echo "@@ $name $?"; cat /out; }
. /script
echo "@@ end 0"
reboot -f
"""


def call(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def unpack(architecture, folder, *packages, with_dependencies=True):
    """Unpacks Debian's packages for any architecture into the cache, leaving the system as it is."""
    root, state = CACHE / folder, CACHE / f"apt-{architecture}"
    stamp = root / "packages"
    if stamp.exists() and stamp.read_text() == " ".join(packages):
        return root
    for part in ("lists/partial", "archives/partial"):
        (state / part).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    apt = ["apt-get", "-qq", *(f"-o{setting}" for setting in (
        f"APT::Architecture={architecture}", f"APT::Architectures={architecture}", f"Dir::State={state}",
        f"Dir::State::status={state}/status", f"Dir::Cache={state}", "Debug::NoLocking=1", "APT::Sandbox::User=root"))]
    call(*apt, "update")
    if with_dependencies:
        call(*apt, "install", "-y", "--download-only", "--no-install-recommends", *packages)
    else:
        call(*apt, "download", *packages, cwd=state / "archives")
    root.mkdir(exist_ok=True)
    for package in (state / "archives").glob("*.deb"):
        call("dpkg-deb", "-x", package, root)
        package.unlink()
    for link in (path for path in root.rglob("*") if path.is_symlink() and os.readlink(path).startswith("/")):
        target = root / os.readlink(link)[1:]
        link.unlink()
        link.symlink_to(os.path.relpath(target, link.parent))
    stamp.write_text(" ".join(packages))
    return root


def kernel(architecture):
    image = CACHE / f"vmlinuz-{architecture}"
    if not image.exists():
        meta = unpack(architecture, f"meta-{architecture}", f"linux-image-cloud-{architecture}", with_dependencies=False)
        version = call("apt-cache", f"-oAPT::Architecture={architecture}", f"-oAPT::Architectures={architecture}",
                       f"-oDir::State={CACHE}/apt-{architecture}", f"-oDir::Cache={CACHE}/apt-{architecture}",
                       f"-oDir::State::status={CACHE}/apt-{architecture}/status", "depends", f"linux-image-cloud-{architecture}")
        whole = unpack(architecture, f"kernel-{architecture}", re.search(r"Depends: (linux-image-\S+)", version)[1], with_dependencies=False)
        shutil.copy(next((whole / "boot").glob("vmlinuz-*")), image)
        shutil.rmtree(whole)
        shutil.rmtree(meta)
    return image


@functools.lru_cache(maxsize=None)
def cross_build():
    sysroot = unpack("arm64", "sysroot-arm64", "busybox-static", *LIBRARIES)
    folder = CACHE / "build-arm64"
    folder.mkdir(exist_ok=True)
    libraries = [sysroot / "usr/lib" / CROSS, sysroot / "lib" / CROSS, sysroot / "usr/lib"]
    if not (folder / "Makefile").exists():
        call(SOURCE / "configure", "--quiet", f"--host={CROSS}", f"CC={CROSS_COMPILER}", "CFLAGS=-O2 -Werror",
             f"CPPFLAGS=-idirafter {sysroot}/usr/include -idirafter {sysroot}/usr/include/{CROSS}",
             "LDFLAGS=" + " ".join(f"-L{path} -Wl,-rpath-link,{path}" for path in libraries) + f" -Wl,--sysroot={sysroot}",
             f"PKG_CONFIG_LIBDIR={libraries[0]}/pkgconfig:{sysroot}/usr/share/pkgconfig", "PKG_CONFIG=pkg-config", cwd=folder)
    call("make", "-s", f"-j{os.cpu_count()}", "-C", folder)
    return folder / "memc2c", sysroot, libraries


def copy_with_libraries(program, target, root, search):
    shutil.copy(program, target)
    for name in re.findall(r"Shared library: \[(.*?)\]", call("readelf", "-d", program)):
        if not (root / "lib" / name).exists():
            copy_with_libraries(next(path / name for path in search if (path / name).exists()), root / "lib" / name, root, search)


def boot(architecture: str, script: str, programs: Sequence[str], machine: Sequence[str] = (), *, cpus: int = 2,
         megabytes: int = 1024, kernel_options: str = "", patience: int = 1) -> dict[str, tuple[int, str]]:
    """
    Runs a shell script in the guest. Each `step NAME COMMAND...` in it gives (status, output).
    `patience` multiplies the time limits.
    """
    if architecture == "arm64":
        memc2c, sysroot, search = cross_build()
        compiler, qemu = f"{CROSS}-gcc", ["qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72"]
    else:
        memc2c, sysroot = MEMC2C, unpack("amd64", "sysroot-amd64", "busybox-static")
        search = [Path("/usr/lib/x86_64-linux-gnu"), Path("/lib/x86_64-linux-gnu"), Path("/usr/lib")]
        compiler, qemu = "gcc", ["qemu-system-x86_64", "-cpu", "Nehalem"]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder) / "root"
        for part in ("bin", "lib", "proc", "sys", "dev", "tmp"):
            (root / part).mkdir(parents=True)
        (root / "lib64").symlink_to("lib")
        shutil.copy(next(sysroot.glob("**/bin/busybox")), root / "bin")
        copy_with_libraries(memc2c, root / "bin/memc2c", root, search)
        copy_with_libraries(Path(memc2c).with_name("memc2c-sampler.so"), root / "bin/memc2c-sampler.so", root, search)
        for source in ("restricted.c", *programs):
            copy_with_libraries(build(source, compiler=compiler), root / "bin" / Path(source).stem, root, search)
        (root / "script").write_text(f"step_seconds={STEP_SECONDS * patience}\n{script}")
        (root / "init").write_text(INIT)
        (root / "init").chmod(0o755)
        call("sh", "-c", "find . | cpio --quiet -o -H newc -R 0:0 > ../initrd", cwd=root)
        console = call(*qemu, "-accel", "tcg,thread=multi", "-smp", cpus, "-m", megabytes, *machine, "-nic", "none", "-display", "none",
                       "-serial", "stdio", "-no-reboot", "-kernel", kernel(architecture), "-initrd", Path(folder) / "initrd",
                       "-append", f"console={'ttyAMA0' if architecture == 'arm64' else 'ttyS0'} quiet loglevel=1 panic=-1 {kernel_options}",
                       stdin=subprocess.DEVNULL, timeout=GUEST_SECONDS * patience, errors="replace")
    steps = {name: (int(status), output) for name, status, output in re.findall(r"@@ (\S+) (\d+)\n(.*?)(?=@@ |\Z)", console, re.S)}
    assert "end" in steps, console
    return steps
