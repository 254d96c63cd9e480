import math

import pytest

from gpukernels.errors import UsageError
from gpukernels.report.portability.complexity import Code
from gpukernels.report.portability.sources import our_complexity, users_complexity


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def test_halsteads_measures(tmp_path):
    source = written(tmp_path, "a.cu", "/* two\n lines */\n\nif (a <= b) // why\n  a += b * 2;\n")
    found = users_complexity([("app", source)])["app"]
    # Operators: if ( <= += * ; and operands: a b a b 2.
    volume, difficulty = 11 * math.log2(6 + 3), 6 / 2 * 5 / 3
    assert (found.lines, found.divergence) == (2, None)
    assert (found.volume, found.difficulty) == pytest.approx((volume, difficulty))
    assert found.effort == pytest.approx(volume * difficulty)


def test_directives_are_code_and_strings_are_one_operand(tmp_path):
    text = '#include <vector>\n#pragma omp parallel for // all\n#define N 4\nputs("a // b\\n");\n'
    code = Code.of([written(tmp_path, "a.cpp", text)])
    assert code.lines.total() == 4
    assert {"omp", "N", "4", '"a // b\\n"'} <= set(code.operands) and "all" not in code.operands


def test_pythons_comments_and_docstrings_are_not_code(tmp_path):
    source = written(tmp_path, "a.py", '"""Two\nlines."""\n# why\nx = 7 // 2\n')
    assert Code.of([source]).lines.total() == 1


def test_divergence_is_the_mean_share_of_lines_not_shared(tmp_path):
    shared = written(tmp_path, "shared.h", "a();\nb();\n")
    x, y = written(tmp_path, "x.c", "c( );\nx();\n"), written(tmp_path, "y.c", "c();\ny();\n")
    found = users_complexity([("app", shared), ("app@X", x), ("app@Y", y), ("app@Z", y)])["app"]
    assert found.lines == 6
    assert found.divergence == pytest.approx((2 / 5 + 2 / 5 + 0) / 3)


def test_a_missing_source_is_named(tmp_path):
    with pytest.raises(UsageError, match="cannot read"):
        users_complexity([("app", tmp_path / "absent.c")])
    with pytest.raises(UsageError, match="holds no source"):
        users_complexity([("app", tmp_path)])


def test_a_problem_counts_only_its_own_kernels():
    paradigm = "gpukernels-opencl"
    assert 0 < our_complexity("VecAdd")[paradigm].lines < our_complexity()[paradigm].lines
