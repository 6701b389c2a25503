"""Times gst-sig align on the IMU and odometry of an uncompressed bag, beside rosbags with NumPy.

Run it with a Python that has rosbags, and with gst-sig on the PATH. Both sides interpolate linearly onto
100 Hz and save an npy file. gst-sig also turns quaternions by slerp, where the peer only normalizes them.
"""

import argparse
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.rosbag2 import Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.ROS2_HUMBLE)
IMU = "sensor_msgs/msg/Imu"
ODOMETRY = "nav_msgs/msg/Odometry"
START = 1_770_000_000 * 10**9
STEP = 10**7
BYTES_PER_SECOND = 115_000  # The IMU has 200 Hz, and the odometry 50 Hz.
MOTION = (
    "--select 1=orientation.*,angular_velocity.*,linear_acceleration.* --select 2=pose.pose.*,twist.twist.*"
)


def write_bag(folder: Path, seconds: int) -> None:
    """Each message is a stamp and frame names, and then only doubles."""
    rng = np.random.default_rng(0)
    messages = []
    # Topic, type, rate, frame names, doubles, and the place of the quaternion.
    layouts = [("/imu", IMU, 200, 1, 37, 0), ("/odom", ODOMETRY, 50, 2, 85, 3)]
    with Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        connections = [writer.add_connection(topic, name, typestore=STORE) for topic, name, *_ in layouts]
        for second in range(seconds):
            for connection, (_, _, rate, frames, doubles, turn) in zip(connections, layouts, strict=True):
                times = (
                    START
                    + second * 10**9
                    + np.arange(rate) * (10**9 // rate)
                    + rng.integers(0, 200_000, rate)
                )
                values = rng.normal(size=(rate, doubles))
                angles = (times - START) / 1e10
                values[:, turn : turn + 4] = np.c_[0 * angles, 0 * angles, np.sin(angles), np.cos(angles)]
                for stamp, row in zip(times.tolist(), values, strict=True):
                    start = (
                        b"\0\1\0\0"
                        + np.array(divmod(stamp, 10**9), "<u4").tobytes()
                        + b"\4\0\0\0map\0" * frames
                    )
                    messages.append((connection, stamp, start + row.tobytes()))
            for message in sorted(messages, key=lambda message: message[1]):
                writer.write(*message)
            messages.clear()


def imu_row(imu: Any, is_whole: bool) -> tuple[float, ...]:
    q, w, a = imu.orientation, imu.angular_velocity, imu.linear_acceleration
    if not is_whole:
        return (q.x, q.y, q.z, q.w, w.x, w.y, w.z, a.x, a.y, a.z)
    return (
        *(q.x, q.y, q.z, q.w, *imu.orientation_covariance.tolist()),
        *(w.x, w.y, w.z, *imu.angular_velocity_covariance.tolist()),
        *(a.x, a.y, a.z, *imu.linear_acceleration_covariance.tolist()),
    )


def odometry_row(odometry: Any, is_whole: bool) -> tuple[float, ...]:
    pose, twist = odometry.pose, odometry.twist
    p, q, v, w = pose.pose.position, pose.pose.orientation, twist.twist.linear, twist.twist.angular
    if not is_whole:
        return (p.x, p.y, p.z, q.x, q.y, q.z, q.w, v.x, v.y, v.z, w.x, w.y, w.z)
    return (
        *(p.x, p.y, p.z, q.x, q.y, q.z, q.w, *pose.covariance.tolist()),
        *(v.x, v.y, v.z, w.x, w.y, w.z, *twist.covariance.tolist()),
    )


def align_with_rosbags(folder: Path, result: Path, is_whole: bool) -> None:
    times: dict[str, list[int]] = {IMU: [], ODOMETRY: []}
    rows: dict[str, list[tuple[float, ...]]] = {IMU: [], ODOMETRY: []}
    with Reader(folder) as reader:
        for connection, _, data in reader.messages():
            name = connection.msgtype
            message = STORE.deserialize_cdr(data, name)
            times[name].append(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec - START)
            rows[name].append((imu_row if name == IMU else odometry_row)(message, is_whole))
    first, last = max(own[0] for own in times.values()), min(own[-1] for own in times.values())
    grid = np.arange(-(-first // STEP) * STEP, last + 1, STEP)
    parts: list[NDArray[np.float64]] = []
    for name, turn in [(IMU, 0), (ODOMETRY, 3)]:
        knots, values = np.array(times[name]), np.array(rows[name])
        left = np.minimum(np.searchsorted(knots, grid, "right") - 1, len(knots) - 2)
        weights = ((grid - knots[left]) / (knots[left + 1] - knots[left]))[:, None]
        part = values[left] * (1 - weights) + values[left + 1] * weights
        part[:, turn : turn + 4] /= np.linalg.norm(part[:, turn : turn + 4], axis=1, keepdims=True)
        parts.append(part)
    np.save(result, np.hstack(parts))


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def measure(call: Callable[[], object], runs: int) -> tuple[float, float]:
    """The medians of the elapsed time and the CPU time."""
    elapsed, used = [], []
    for _ in range(runs):
        start, start_cpu = time.perf_counter(), cpu_seconds()
        call()
        elapsed.append(time.perf_counter() - start)
        used.append(cpu_seconds() - start_cpu)
    return statistics.median(elapsed), statistics.median(used)


def compare(folder: Path, is_whole: bool, runs: int) -> str:
    bag, ours, theirs = next(folder.glob("*.mcap")), folder / "ours.npy", folder / "theirs.npy"
    flags = f"--stream /imu --stream /odom --rate 100 --method linear {'' if is_whole else MOTION}"
    command = ["gst-sig", "align", str(bag), *flags.split(), "-o", str(ours)]

    def run_ours() -> None:
        subprocess.run(command, check=True, capture_output=True)
        ours.rename(folder / f"ours-{time.monotonic_ns()}.npy")  # Replacing a file would wait for the disk.

    own = measure(run_ours, runs)
    peer = measure(lambda: align_with_rosbags(folder, theirs, is_whole), runs)
    for result in folder.glob("ours-*.npy"):
        np.testing.assert_allclose(np.load(result), np.load(theirs), rtol=0, atol=1e-9)
        result.unlink()
    return (
        f"{bag.stat().st_size / 1e6:.0f} MB, {np.load(theirs, 'r').shape[1]} columns: "
        f"{own[0]:.2f} s ({own[1]:.2f} s of CPU); rosbags {peer[0]:.2f} s ({peer[1]:.2f} s); "
        f"{peer[0] / own[0]:.1f}x ({peer[1] / own[1]:.1f}x)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", type=int, nargs="?", default=1000, help="the size of the bag")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "bag")
        write_bag(folder, arguments.megabytes * 10**6 // BYTES_PER_SECOND)
        for is_whole in (False, True):
            print(compare(folder, is_whole, arguments.runs), flush=True)


if __name__ == "__main__":
    main()
