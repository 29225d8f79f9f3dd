"""The wheel with NumPy: answers, refusals, faults, Ctrl-C and profiles. It needs no GPU."""

import os
import signal
import sys
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from gtap_kdtree import TaskFault, export_profile, nearest, nearest_into, synchronize
from support import assert_nearest, cloud, outputs


class Elsewhere:
    """An array that says it is on another device."""

    def __init__(self, device_type: int) -> None:
        self.device_type = device_type

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device_type, 1


class Answers(unittest.TestCase):
    def test_uniform_clustered_and_repeated_points(self) -> None:
        clusters = cloud(700) / 1000 + cloud(7).repeat(100, axis=0)
        for points in cloud(2), cloud(700), clusters, np.floor(2 * cloud(700)):
            assert_nearest(points, *nearest(points))
        synchronize()

    def test_no_point_and_one(self) -> None:
        self.assertEqual([array.tolist() for array in nearest(cloud(0))], [[], []])
        # An axis of one element may have any stride.
        self.assertEqual([array.tolist() for array in nearest(cloud(9)[::9])], [[np.inf], [-1]])

    def test_neighbouring_parts_of_one_array_are_used_in_place(self) -> None:
        memory = np.zeros(167, np.float32)
        points, distances, indices = memory[1:100].reshape(33, 3), memory[100:133], memory[133:166].view(np.int32)
        points[:] = cloud(33)
        points.flags.writeable = False
        self.assertEqual(nearest_into(points, distances, indices), 3)
        assert_nearest(cloud(33), distances, indices)
        self.assertEqual((memory[0], memory[-1]), (0, 0))

    def test_a_call_keeps_no_reference(self) -> None:
        points = cloud(50)
        before, own = sys.getrefcount(points), np.empty(1)
        distances, _ = nearest(points)
        self.assertRaises(TypeError, nearest_into, points, None, None)
        self.assertEqual((sys.getrefcount(points), sys.getrefcount(distances)), (before, sys.getrefcount(own)))

    def test_threads_call_at_once(self) -> None:
        clouds = [cloud(300, seed) for seed in range(8)]
        with ThreadPoolExecutor(4) as pool:
            for points, answer in zip(clouds, pool.map(nearest, clouds), strict=True):
                assert_nearest(points, *answer)


class Refusals(unittest.TestCase):
    def test_each_names_its_argument(self) -> None:
        points, (distances, indices) = cloud(4), outputs(4)
        frozen = distances.copy()
        frozen.flags.writeable = False
        cases = [
            ("points", points.tolist(), TypeError, "cannot be shared by DLPack"),
            ("points", points.astype(">f4"), TypeError, "cannot be shared by DLPack"),
            ("points", points.astype(np.float64), TypeError, "dtype float64: convert it to float32"),
            ("indices", indices.astype(np.uint32), TypeError, "dtype uint32: convert it to int32"),
            ("points", points.ravel(), ValueError, r"shape \(12,\): it must be \(n, 3\)"),
            ("points", points.reshape(3, 4), ValueError, r"shape \(3, 4\)"),
            ("distances", np.zeros((), np.float32), ValueError, r"shape \(\): it must be \(n,\)"),
            ("points", np.asfortranarray(points), ValueError, r"strides \(1, 4\)"),
            ("points", points[::-1], ValueError, r"strides \(-3, 1\)"),
            ("points", np.broadcast_to(points[0], (4, 3)), ValueError, r"strides \(0, 1\)"),
            ("distances", np.zeros(17, np.uint8)[1:].view(np.float32), ValueError, "not aligned"),
            ("distances", frozen, ValueError, "read-only"),
            ("distances", points.ravel()[8:], ValueError, "overlaps `points`"),
            ("indices", distances.view(np.int32), ValueError, "overlaps `distances`"),
            ("indices", indices[1:], ValueError, "has 3 elements"),
            ("indices", Elsewhere(2), ValueError, "is on GPU 1, and `points` on the CPU"),
            ("points", Elsewhere(10), ValueError, "device type 10"),
        ]
        for name, bad, error, message in cases:
            with self.subTest(message), self.assertRaisesRegex(error, f"^`{name}`.*{message}"):
                nearest_into(**{"points": points, "distances": distances, "indices": indices, name: bad})
        self.assertEqual(distances.tolist(), [-1] * 4)


class Failures(unittest.TestCase):
    def test_a_fault_is_an_exception_and_the_next_call_works(self) -> None:
        points = cloud(100)
        points[70, 1] = np.nan
        with self.assertRaisesRegex(TaskFault, r"kdtree::number.*lib\.rs:\d+.*point 70 is not finite"):
            nearest(points)
        assert_nearest(points[:70], *nearest(points[:70]))

    def test_ctrl_c_cancels(self) -> None:
        points, (distances, indices) = cloud(2_000_000), outputs(2_000_000)
        # Copies of a few points make the build short, and leave the search, which this watches.
        points[:] = np.floor(2 * points)
        returned = threading.Event()
        if hasattr(os, "sched_setaffinity"):
            # Many cores would end the search before a signal could reach it. The workers inherit this.
            cores = os.sched_getaffinity(0)
            self.addCleanup(os.sched_setaffinity, 0, cores)
            os.sched_setaffinity(0, sorted(cores)[:2])

        def interrupt() -> None:
            # It sees a distance while the call lasts only if the GIL is released.
            while not returned.is_set():
                if distances.max() >= 0:
                    return os.kill(os.getpid(), signal.SIGINT)

        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        self.addCleanup(returned.set)
        threading.Thread(target=interrupt).start()
        self.assertRaises(KeyboardInterrupt, nearest_into, points, distances, indices)
        self.assertEqual(distances.min(), -1, "the search went on to its end")
        assert_nearest(cloud(50), *nearest(cloud(50)))


class Profiles(unittest.TestCase):
    def test_the_last_call_is_exported_if_the_recorder_is_built_in(self) -> None:
        nearest(cloud(500))
        with tempfile.TemporaryDirectory() as parent:
            folder = Path(parent, "profile")
            if os.environ.get("GTAP_TEST_PROFILING") != "1":
                self.assertRaisesRegex(RuntimeError, "`profiling` feature", export_profile, folder)
                return
            self.assertEqual(export_profile(folder), folder)
            self.assertIn("kdtree::build", (folder / "profile.json").read_text())
            self.assertRaises(OSError, export_profile, folder)
            self.assertEqual(export_profile(str(folder), overwrite=True), folder)
