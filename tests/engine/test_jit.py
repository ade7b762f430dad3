import subprocess
import sys

CALLER = """
from gpcore.engine.jit import entry
from callee import value

@entry
def answer():
    return value()

print(answer())
"""
CALLEE = "from gpcore.engine.jit import kernel\n\n@kernel\ndef value():\n    return {}\n"


def test_the_cache_is_reused_until_a_callee_in_another_file_changes(tmp_path):
    def run():
        command = [sys.executable, "-B", str(tmp_path / "caller.py")]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        return done.stdout.strip(), "compiling" in done.stderr

    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    assert run() == ("1", True)
    assert run() == ("1", False)
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    assert run() == ("2", True)
