"""The PyTorch operator, on the CPU and on a GPU."""

import json
import os
import signal
import tempfile
import threading
import unittest

import gtap_kdtree
from support import cloud, library, skip

torch = library("torch")
nearest = library("gtap_kdtree.ops").nearest

# About a second of a GPU's clock.
LONG_CYCLES = 2_000_000_000


def assert_agrees_with_cdist(points: torch.Tensor, distances: torch.Tensor, indices: torch.Tensor) -> None:
    pairs = torch.cdist(points, points, compute_mode="donot_use_mm_for_euclid_dist").fill_diagonal_(torch.inf)
    torch.testing.assert_close(distances, pairs.amin(1), rtol=1e-6, atol=0)
    torch.testing.assert_close(distances, pairs.gather(1, indices.long()[:, None])[:, 0], rtol=1e-6, atol=0)


class Cpu(unittest.TestCase):
    device = "cpu"

    def points(self, count: int, seed: int = 0) -> torch.Tensor:
        return torch.from_numpy(cloud(count, seed)).to(self.device)

    def test_it_agrees_with_cdist(self) -> None:
        for points in self.points(2), self.points(3000), self.points(3000)[1:], (4 * self.points(3000)).floor():
            assert_agrees_with_cdist(points, *nearest(points))

    def test_opcheck(self) -> None:
        for count in 0, 1, 500:
            torch.library.opcheck(nearest, (self.points(count),))

    def test_it_compiles_with_no_graph_break(self) -> None:
        compiled = torch.compile(lambda points: nearest(2 * points), fullgraph=True, backend="aot_eager", dynamic=True)
        for points in self.points(100), self.points(333):
            assert_agrees_with_cdist(2 * points, *compiled(points))

    def test_outputs_are_written_in_place(self) -> None:
        points = self.points(33)
        distances, indices = points.new_zeros(33), points.new_zeros(33, dtype=torch.int32)
        self.assertEqual(gtap_kdtree.nearest_into(points, distances, indices), 3)
        assert_agrees_with_cdist(points, distances, indices)

    def test_the_profile_is_of_this_device(self) -> None:
        if os.environ.get("GTAP_TEST_PROFILING") != "1":
            self.skipTest("the wheel was built without `profiling`")
        nearest(self.points(500))
        with tempfile.TemporaryDirectory() as folder:
            profile = gtap_kdtree.export_profile(folder, overwrite=True) / "profile.json"
            self.assertEqual(json.loads(profile.read_text())["gtap_rs"]["backend"], self.device)

    def test_a_refusal_names_the_argument(self) -> None:
        self.assertRaisesRegex(TypeError, "`points` has the dtype bfloat16", nearest, self.points(4).bfloat16())
        self.assertRaisesRegex(ValueError, "`points` has the strides", nearest, self.points(8)[::2])


class Gpu(Cpu):
    device = "cuda"

    def setUp(self) -> None:
        if not torch.cuda.is_available():
            skip("PyTorch has no GPU")
        # The first call loads the program.
        nearest(self.points(100))
        torch.cuda.synchronize()

    def test_it_takes_its_turn_on_the_current_stream_and_does_not_synchronise(self) -> None:
        source, stream = self.points(1000), torch.cuda.Stream()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            points = torch.zeros_like(source)
            # This stream's allocator now has the blocks, so no later allocation can wait.
            nearest(points)
            torch.cuda._sleep(LONG_CYCLES)
            slept = stream.record_event()
            answer = nearest(points.copy_(source))
            self.assertFalse(slept.query(), "the call waited for the stream")
            assert_agrees_with_cdist(source, *answer)

    def test_it_replays_in_a_graph(self) -> None:
        points, graph = self.points(2000), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            answers = nearest(points), nearest(2 * points)
        for seed in 1, 2, 3:
            points.copy_(self.points(2000, seed))
            graph.replay()
            assert_agrees_with_cdist(points, *answers[0])
            assert_agrees_with_cdist(2 * points, *answers[1])

        points[7, 0] = torch.nan
        graph.replay()
        torch.cuda.synchronize()
        for _ in answers:
            self.assertRaises(gtap_kdtree.TaskFault, gtap_kdtree.synchronize)
        gtap_kdtree.synchronize()

    def test_a_fault_comes_from_the_next_call(self) -> None:
        points = self.points(100)
        nearest(points / 0)
        torch.cuda.synchronize()
        self.assertRaisesRegex(gtap_kdtree.TaskFault, "earlier run.*kdtree::number", nearest, points)
        assert_agrees_with_cdist(points, *nearest(points))

    def test_task_memory_is_torchs_and_is_given_back(self) -> None:
        points = self.points(100)
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        nearest(points)
        self.assertGreater(torch.cuda.max_memory_allocated() - before, 250 << 20)
        self.assertEqual(torch.cuda.memory_allocated(), before)

    def test_ctrl_c_cancels_what_synchronize_waits_for(self) -> None:
        points = self.points(1 << 22)
        torch.cuda._sleep(LONG_CYCLES)
        distances = nearest(points)[0]
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        self.assertRaises(KeyboardInterrupt, gtap_kdtree.synchronize)
        self.assertFalse(torch.equal(distances, nearest(points)[0]), "the run went on to its end")

    def test_an_argument_on_the_cpu_is_named(self) -> None:
        with self.assertRaisesRegex(ValueError, "`distances` is on the CPU, and `points` on GPU 0"):
            gtap_kdtree.nearest_into(self.points(4), torch.zeros(4), torch.zeros(4, dtype=torch.int32))
