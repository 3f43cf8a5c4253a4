"""The parts of benchmarks.false_alarms: learners, simulated studies, and the tests on them."""
