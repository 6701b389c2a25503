"""Writes the synthetic bag and sleep recording beside this script, with rosbags and pyedflib."""

import shutil
import tempfile
from datetime import datetime
from pathlib import Path

import numpy as np
import pyedflib
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

HERE = Path(__file__).parent


def robot() -> None:
    """A robot that moves at 0.5 m/s and turns at 0.2 rad/s, with an IMU at 100 Hz and poses at 20 Hz."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    types = {name.split("/")[-1]: store.types[name] for name in store.types}
    vector, unknown = types["Vector3"], np.zeros(9)
    with tempfile.TemporaryDirectory() as scratch:
        with Writer(Path(scratch, "bag"), version=9, storage_plugin=StoragePlugin.MCAP) as writer:
            imu = writer.add_connection("/imu", "sensor_msgs/msg/Imu", typestore=store)
            pose = writer.add_connection("/pose", "geometry_msgs/msg/PoseStamped", typestore=store)
            for i in range(60):
                header = types["Header"](types["Time"](1_750_000_000, i * 10**7), "base")
                turn = types["Quaternion"](0, 0, np.sin(i / 1000), np.cos(i / 1000))
                motion = [turn, unknown, vector(0, 0, 0.2), unknown, vector(0, 0, 9.81), unknown]
                messages = [(imu, types["Imu"](header, *motion))]
                if i % 5 == 0:
                    place = types["Pose"](types["Point"](i / 200, 0, 0), turn)
                    messages.append((pose, types["PoseStamped"](header, place)))
                for connection, message in messages:
                    logged = 1_750_000_000 * 10**9 + i * 10**7 + 300_000
                    writer.write(connection, logged, store.serialize_cdr(message, connection.msgtype))
        shutil.copy(Path(scratch, "bag/bag.mcap"), HERE / "robot.mcap")


def sleep() -> None:
    """Four seconds of an alpha rhythm at 100 Hz and a temperature at 1 Hz, with two annotations."""
    ranges = {"physical_min": -100, "physical_max": 100, "digital_min": -10_000, "digital_max": 10_000}
    with pyedflib.EdfWriter(str(HERE / "sleep.edf"), 2) as writer:
        writer.setSignalHeader(
            0, {"label": "EEG Fpz-Cz", "dimension": "uV", "sample_frequency": 100} | ranges
        )
        writer.setSignalHeader(
            1, {"label": "Temp rectal", "dimension": "degC", "sample_frequency": 1} | ranges
        )
        writer.setStartdatetime(datetime(2025, 6, 15, 23))
        alpha = 500 + np.round(3000 * np.sin(2 * np.pi * np.arange(400) / 10))
        writer.writeSamples([alpha.astype("i4"), np.array([3655, 3665, 3675, 3685], "i4")], digital=True)
        writer.writeAnnotation(0.5, -1, "Lights off")
        writer.writeAnnotation(2, 1.5, "Arousal")


if __name__ == "__main__":
    robot()
    sleep()
