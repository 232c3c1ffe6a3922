"""Files as people save them: the same numbers, or a message that names the cause."""

import bz2
import gzip
import json
import lzma

import duckdb
import numpy as np
import pytest

from kwikcheck import UsageError, eluder
from kwikcheck.calculators.eluder.finite import from_file
from kwikcheck.runtime.tables import read_table

VALUES = [[0.5, 2, -1], [1.25, 0, 4]]


def saved(tmp_path, content, name="table.csv"):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def values_in(path, header=None):
    return from_file(path, 1, header).values[:, :, 0].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\n0.5,2,-1\n1.25,0,4",
        "\ufeffa,b,c\r\n0.5,2,-1\r\n1.25,0,4\r\n",
        "a,b,c\r0.5,2,-1\r1.25,0,4\r",
        "a,b,c\r\n0.5,2,-1\n1.25,0,4\r\n",
        "a;b;c\n0,5;2;-1\n1,25;0;4\n",
        "sep=;\na;b;c\n0,5;2;-1\n1,25;0;4\n",
        "a\tb\tc\n0,5\t2\t-1\n1,25\t0\t4\n",
        '"a","b","c"\n"0,5","2","-1"\n"1,25","0","4"\n',
        "a, b, c\n5e-1, 2, -1\n1.25, 0, 4\n",
        "My class,,\n,,\na,b,c\n0.5,2,-1\n,,\n\n  \n1.25,0,4\n,,\n",
        'Results, for a 5" screen, Monday, final, v2\n\na;b;c\n0,5;2;-1\n1,25;0;4\n',
        "Results, seed 1, final\na,b,c\n0.5,2,-1\n1.25,0,4\n",
        "Results of my long run\n\na b c\n0.5 2 -1\n1.25 0 4\n",
        "# a b c\n0.5 2 -1\n1.25 0 4\n",
        "a,b,c,\n0.5,2,-1,\n1.25,0,4,\n",
        "0.5,2,-1\n1.25,0,4\n",
        "\ufeff0,5;2;-1\n1,25;0;4\n",
        "0.5 2 -1\n1.25 0 4\n",
        ",0,1,2\n0,0.5,2,-1\n1,1.25,0,4\n",
        "function,0.1,0.2,0.7\nf,0.5,2,-1\ng,1.25,0,4\n",
        'a,b,c,note\n0.5,2,-1,"first, of two"\n1.25,0,4,second\n',
        "a,b,c,note\n0.5,2,-1,x;y;z\n1.25,0,4,x;y;z\n",
        'a,b,c,note\n0.5,2,-1,"x[1, 2,\n 3, 4, 5, 6]"\n1.25,0,4,"x[1, 2,\n 3, 4, 5, 6]"\n',
        '"a" "b" "c"\n"1" 0.5 2 -1\n"2" 1.25 0 4\n',
        "a\tb\tc\nf\t0.5\t2\t-1\ng\t1.25\t0\t4\n",
        "a,b,c,__index_level_0__\n0.5,2,-1,7\n1.25,0,4,9\n",
        "name,a,b,c\nf,0.5,2,-1\ng,1.25,0,4\nTotal,1.75,2,3\n",
        "name,a,b,c,Sum\nf,0.5,2,-1,1.5\nmean,1.25,0,4,5.25\n",
        'a,b,c,note\n0.5,2,-1,"two\nlines"\n1.25,0,4,\n',
    ],
)
def test_ways_of_saving_give_the_same_values(tmp_path, text):
    assert values_in(saved(tmp_path, text)) == VALUES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,n/a\n", "data row 2, column 'b' holds 'n/a'"),
        ("a,b\n1,NaN\n3,NaN\n", "data row 1, column 'b' holds 'NaN'"),
        ("a,b\n1,2\n3\n4,5\n", "data row 2, column 'b' is empty"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "more than 2 cells"),
        ("1,2\n3,4,5\n6,7,8\n", "line 1 has 2 cells"),
        ("a,b\n0,5,1,5\n2,5,3,5\n", "line 1 has 2 cells, but the rows below have 4"),
        ("1,n/a,3\n4,5,6\n", "header or a damaged row"),
        ("a,b\n0.5,2,3\n1.5,5,6\n", "line 1 has 2 cells, but the rows below have 3"),
        ("a,b\n1,2\n1_2,3\n", "holds '1_2'"),
        ("name,a\nf,1\ng,2\nTotal,7\n", "'Total' is not the sum"),
        ("0,1,2\n4,5,9\n", "--header or --no-header"),
        ("a;b\n1,234;2\n", "decimals or thousands"),
        ("a;b\n1.234;2,5\n", "one decimal mark"),
        ("a,b\n1,2\n".encode("utf-16"), "UTF-8"),
        ('a,b,note\n1,2,"open\n3,4,x\n5,6,y\n', "quote"),
    ],
)
def test_doubtful_files_are_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        values_in(saved(tmp_path, content))


def test_the_user_can_say_whether_there_is_a_header(tmp_path):
    path = saved(tmp_path, "0,1,2\n4,5,9\n")
    assert values_in(path, header=True) == [[4, 5, 9]]
    assert values_in(path, header=False) == [[0, 1, 2], [4, 5, 9]]


@pytest.mark.parametrize("name", ["table.parquet", "table.jsonl", "table.TSV"])
def test_other_formats(tmp_path, name):
    options = {"parquet": "FORMAT parquet", "jsonl": "FORMAT json", "TSV": "DELIMITER '\t'"}[name[6:]]
    duckdb.sql(
        f"COPY (FROM (VALUES (0.5, 2, -1), (1.25, 0, 4)) t(a, b, c)) TO '{tmp_path / name}' ({options})"
    )
    assert values_in(tmp_path / name) == VALUES


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("table.csv.gz", "a;b;c\n0,5;2;-1\n1,25;0;4\n"),
        ("table.jsonl.gz", '{"a": 0.5, "b": 2, "c": -1}\n{"a": 1.25, "b": 0, "c": 4}\n'),
    ],
)
def test_gzip_is_read(tmp_path, name, text):
    assert values_in(saved(tmp_path, gzip.compress(text.encode()), name)) == VALUES


@pytest.mark.parametrize(("module", "suffix"), [(bz2, ".bz2"), (lzma, ".xz")])
def test_other_compression_is_refused_by_name(tmp_path, module, suffix):
    with pytest.raises(UsageError, match=f"Cannot read {suffix} files"):
        values_in(saved(tmp_path, module.compress(b"a,b\n1,2\n"), f"table.csv{suffix}"))


def test_a_truncated_gzip_file_is_refused(tmp_path):
    rows = "".join(f"{i},{i * i}\n" for i in range(100_000))
    with pytest.raises(UsageError, match="Cannot read"):
        values_in(saved(tmp_path, gzip.compress(f"a,b\n{rows}".encode())[:-2000], "table.csv.gz"))


@pytest.mark.parametrize("index", ["__index_level_0__", "theta"])
def test_the_index_that_pandas_saves_is_no_input(tmp_path, index):
    metadata = json.dumps({"index_columns": [index]})
    duckdb.sql(
        f"COPY (FROM (VALUES (0.5, 2, -1, 7), (1.25, 0, 4, 9)) t(a, b, c, {index})) "
        f"TO '{tmp_path / 'frame.parquet'}' (KV_METADATA {{pandas: '{metadata}'}})"
    )
    assert values_in(tmp_path / "frame.parquet") == VALUES


def test_single_precision_gives_the_dimension_of_the_decimals(tmp_path):
    values, file = 0.1 + 0.1 * np.eye(3), tmp_path / "singles.parquet"
    connection = duckdb.connect()
    connection.register("singles", dict(zip("abc", values.astype(np.float32), strict=True)))
    connection.table("singles").write_parquet(str(file))
    results = [
        eluder(given, eps=0.1) for given in (values.astype(np.float32), values.astype(np.float16), file)
    ]
    assert [result.dimension for result in results] == [0, 0, 0]
    assert tmp_path.name not in results[-1].model_dump_json()


@pytest.mark.parametrize("error", [RuntimeError("Query interrupted"), duckdb.InterruptException()])
def test_an_interrupt_inside_duckdb_is_an_interrupt(tmp_path, monkeypatch, error):
    def interrupted(**_):
        raise error

    monkeypatch.setattr(duckdb, "connect", interrupted)
    with pytest.raises(KeyboardInterrupt):
        read_table(saved(tmp_path, "a\n1\n"))


def test_json_lines_may_have_nested_and_mixed_columns(tmp_path):
    lines = [
        '{"state": [1, 2], "run": "2020-01-01", "info": {"a": 1}, "epsilon": 0.5}',
        '{"state": [3], "run": "2020-01-02", "epsilon": "inf"}',
    ]
    table = read_table(saved(tmp_path, "\n".join(lines), "log.jsonl"))
    assert table.numbers([table.find("epsilon")])[0].tolist() == [0.5, np.inf]
    assert len(set(table.labels(table.find("run")))) == 2
    with pytest.raises(UsageError, match="column 'state' holds"):
        table.numbers([table.find("state")])


def test_a_path_is_never_a_pattern(tmp_path):
    saved(tmp_path, "a\n1\n", "b=it's/run1.csv")
    assert values_in(saved(tmp_path, "a\n2\n", "b=it's/run[1].csv")) == [[2]]


def test_columns_labels_and_blanks(tmp_path):
    table = read_table(saved(tmp_path, "Run ,Epsilon\n7,inf\nb,\n07,1\n7.0,2\n70,3\n"))
    assert (table.find("run"), table.find("EPSILON"), table.find("step")) == (0, 1, None)
    labels = table.labels(0)
    assert (labels == labels[0]).tolist() == [True, False, True, True, False]
    np.testing.assert_equal(table.numbers([1], blank=[1]), [[np.inf, np.nan, 1, 2, 3]])
    assert table.cell(1, 0) == "b"


def test_numpys_mark_is_no_part_of_the_header(tmp_path):
    np.savetxt(tmp_path / "log.csv", VALUES, delimiter=",", header="run,step,error")
    assert read_table(tmp_path / "log.csv").columns == ["run", "step", "error"]


@pytest.mark.parametrize("text", ["name,a,b\nf,NA,NA\ng,1,2\nh,3,4\n", "1,2,3\na,b,c\n4,5,6\n"])
def test_a_row_of_words_among_the_data_is_not_taken_for_the_header(tmp_path, text):
    with pytest.raises(UsageError, match="a number is needed"):
        values_in(saved(tmp_path, text))


def test_a_wide_table_is_read_and_checked_like_a_narrow_one(tmp_path):
    def wide(*last_cells):
        rows = [[f"x{column}" for column in range(80)]]
        rows += [[*map(str, range(row, row + 79)), cell] for row, cell in enumerate(last_cells)]
        return saved(tmp_path, "".join(";".join(row) + "\n" for row in rows))

    assert values_in(wide("7", "0,5")) == [[*range(79), 7], [*range(1, 80), 0.5]]
    with pytest.raises(UsageError, match="row 2, column 'x79' holds '1_2'"):
        values_in(wide("7", "1_2", "8"))
    with pytest.raises(UsageError, match="quote"):
        values_in(wide("7", "8", '"9', "10"))
