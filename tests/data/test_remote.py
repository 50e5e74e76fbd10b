"""Tables behind a URL or in a database, and the secrets that open them."""

import base64
import gzip
import io
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import traceback
import zipfile
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random
from string import ascii_letters, ascii_lowercase, digits
from urllib.parse import quote

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from outsample import InputError, Spec
from outsample.errors import SourceUnavailableError
from outsample.spec.data import without_secrets
from outsample.spec.secrets import MOVED, concealed, revealed
from outsample_flows.home.naming import data_stem, run_name

pytestmark = pytest.mark.xdist_group("remote")
SECRET = "Zq7xWv9Kp2Lm"
PASSWORD = f"p@ss/{SECRET}"
TOKEN = f"{SECRET}-4hTn_8Rd"


@pytest.fixture(autouse=True)
def forget_moved_secrets():
    yield
    for name in [name for name in os.environ if name.startswith(MOVED)]:
        del os.environ[name]


@pytest.fixture
def closed_port():
    """Bound, so that nothing else can take it, but refusing connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def web(homes):
    """A server on loopback. What lies under /private needs the secret, in any of four ways."""
    text = homes.to_csv(index=False).encode()
    files = {"homes.csv": text, "export": text, "my%20homes.csv.gz": gzip.compress(text)}
    files["homes.parquet"] = homes.to_parquet()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", text)
    files["all.zip"] = packed.getvalue()
    logins = (f"Bearer {SECRET}", "Basic " + base64.b64encode(f"ann:{SECRET}".encode()).decode())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, query = self.path.partition("?")
            name = path.rpartition("/")[2]
            known = self.headers["Authorization"] in logins or f"token={SECRET}" in query
            known = known or f"/{TOKEN}/" in path
            if path.startswith("/private") and not known:
                return self.send_error(401)
            if name not in files and name != "cut.csv":
                return self.send_error(503 if name == "busy.csv" else 404)
            body = files.get(name, text)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body) + 9 * (name == "cut.csv")))
            self.end_headers()
            return self.wfile.write(body)

        def do_CONNECT(self):
            self.send_error(407 if self.headers["Proxy-Authorization"] is None else 403)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def postgres():
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := shutil.which("initdb") or (installed and installed[-1])):
        assert not os.environ.get("CI"), "PostgreSQL is not installed"
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]

        def call(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "-U", "ann", "--pwfile=password", "-A", "scram-sha-256", "-N", "-E", "UTF8")
        call("pg_ctl", "-w", "-o", f"-p {port} -h 127.0.0.1 -k {folder}", "-l", "log", "start")
        try:
            yield f"127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, homes, tmp_path):
    url, types = f"sqlite:///{tmp_path}/homes.db", {}
    if request.param == "postgresql":
        host = request.getfixturevalue("postgres")
        url = f"postgresql://ann:{quote(PASSWORD, safe='')}@{host}"
        types = {"area": sa.Numeric(8, 2), "sold": sa.Date()}
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    homes.to_sql("Homes", engine, index=False, if_exists="replace", dtype=types)
    return url


@pytest.mark.parametrize(
    "path", ["homes.csv", "homes.parquet?raw=1", "my%20homes.csv.gz", "export?format=csv"]
)
def test_a_url_gives_the_files_rows(web, read, clean, path):
    assert read(f"http://{web}/{path}").fingerprint == clean


def test_a_secret_is_typed_or_taken_from_the_environment(web, read, clean, monkeypatch):
    monkeypatch.setenv("KEY", SECRET)
    monkeypatch.setenv("WHOLE", f"http://ann:{SECRET}@{web}/private/homes.csv")
    assert read("${WHOLE}").fingerprint == clean
    for secret in (SECRET, "${KEY}"):
        assert read(f"http://ann:{secret}@{web}/private/homes.csv").fingerprint == clean
        assert read(f"http://{web}/private/homes.csv?token={secret}").fingerprint == clean
        assert read(f"http://{web}/private/homes.csv", token=secret).fingerprint == clean
    with pytest.raises(InputError, match="needs the environment variable ABSENT"):
        read(f"http://ann:${{ABSENT}}@{web}/private/homes.csv")


@pytest.mark.parametrize(
    ("location", "kind", "message"),
    [
        ("http://bob:{secret}@{web}/private/homes.csv", InputError, "401"),
        ("http://{web}/absent.csv?token={secret}", InputError, "No file"),
        ("http://{web}/busy.csv?sig={secret}", SourceUnavailableError, "503"),
        ("http://{secret}@{web}/cut.csv", SourceUnavailableError, "Cannot reach"),
        ("http://ann:{secret}@{down}/homes.csv", SourceUnavailableError, "Cannot reach"),
        ("postgresql://ann:a@{secret}@{down}/homes", SourceUnavailableError, "Cannot reach"),
        ("postgresql://{down}/homes?password={secret}", SourceUnavailableError, "Cannot reach"),
        ("http://{web}/{secret}{secret}/absent.csv", InputError, "No file"),
        ("http://{web}/{secret}{secret}.csv", InputError, "No file"),
        ("postgresql://ann:12/{secret}@{down}/homes", SourceUnavailableError, "Cannot reach"),
        ("snowflake://ann:{secret}@{down}/homes", InputError, "snowflake.*SQLAlchemy dialect"),
        ("unheard+of://ann:{secret}@{down}/homes", InputError, "unheard"),
        ("unheard://ann:{secret}@{down}/homes.csv", InputError, "unheard"),
    ],
)
def test_an_outage_is_told_from_a_mistake_and_shows_no_secret(
    web, closed_port, read, location, kind, message
):
    with pytest.raises(InputError, match=message) as caught:
        read(
            location.format(secret=SECRET, web=web, down=f"127.0.0.1:{closed_port}"),
            query=None if location.startswith("http") else "t",
        )
    assert caught.type is kind
    assert caught.value.__context__ is None
    assert SECRET not in "".join(traceback.format_exception(caught.value))


@given(st.text("ab@:/#?&%+= 1", min_size=1).map(lambda text: f"Q{text}Z"))
def test_any_typed_password_is_concealed_and_comes_back(password):
    location = f"postgresql://ann:{password}@localhost:5432/homes?sslmode=require"
    hidden = concealed(location)
    assert hidden.startswith("postgresql://ann:${")
    assert hidden.endswith("}@localhost:5432/homes?sslmode=require")
    assert (concealed(hidden), revealed(hidden)) == (hidden, location)


@pytest.mark.parametrize(
    "location",
    [
        *(f"postgresql://ann:{start}{SECRET}@db/homes" for start in ("12/", "12?", "/", "12/a@")),
        f"mssql://OFFICE/ann:{SECRET}@db/homes",
        f"postgresql://ann:x@db/homes?password=a@{SECRET}",
        *(f"postgresql://db/homes?password=a{sign}{SECRET}" for sign in "&#"),
        f"host=db user=ann password={SECRET}",
        f"ann:{SECRET}@db/homes",
        f"https://localhost/share/{TOKEN}/homes.csv",
        f"https://localhost/{TOKEN}.csv.gz",
        f"https://localhost/homes.csv?{TOKEN}",
        f"webdav://localhost/{TOKEN}/homes.csv",
        f"https://localhost/{SECRET}/K7xDqN4g/homes.csv",
        f"zip://a.csv::https://localhost/bot123:{TOKEN}/all.zip",
    ],
)
def test_a_secret_in_a_path_or_in_doubt_is_concealed_and_comes_back(location):
    spec = Spec(data=location, test=location)
    assert SECRET not in spec.model_dump_json() + data_stem(spec) + str(
        without_secrets({"data": location})
    )
    assert (concealed(spec.data), revealed(spec.data)) == (spec.data, location)
    # A variable that was named by a hash of the secret would give a short one away.
    assert concealed(location.replace(SECRET, SECRET[::-1])).replace("_1}", "}") == spec.data


@pytest.mark.parametrize(
    "location",
    [
        "https://localhost/npm/vega-datasets@2/data/cars.json",
        "https://localhost/machine-learning-databases/00360/AirQualityUCI.zip",
        "https://localhost:8080/trip-data/yellow_tripdata_2023-01.parquet",
        *(
            f"https://localhost/{name}.csv"
            for name in (
                *("HistoricalData2024", "covid19casesbycounty", "UKHousePriceIndexFullFile"),
                *("export_20240131T120000Z", "Q1-2024-B2B-B2C-Q4"),
            )
        ),
        "s3://homes/part-00000-3f2504e0-4f89-11d3-9a0c-0305e82c3301.parquet",
        "sqlite:///C:/ann@home/homes.db",
        "C:\\ann@home\\homes.csv",
    ],
)
def test_a_plain_location_and_a_query_are_recorded_as_written(location):
    settings = {"data": location, "query": "SELECT * FROM t WHERE url = 'http://a:1/b@c'"}
    assert without_secrets(settings) == settings


@pytest.mark.parametrize(
    ("alphabet", "length"),
    [(ascii_lowercase, 20), (f"{ascii_letters}{digits}-_", 16), (f"{ascii_letters}{digits}+/", 32)],
)
def test_nearly_every_random_token_is_concealed(alphabet, length, monkeypatch):
    random, escaped = Random(0), 0
    for _ in range(500):
        monkeypatch.setattr("os.environ", {})
        token = "".join(random.choices(alphabet, k=length))
        escaped += token in Spec(data=f"https://localhost/{token}/homes.csv").data
    assert escaped <= 10


@pytest.mark.parametrize(
    "location", [f"https://localhost/{TOKEN}.csv", f"postgresql://ann:12/{SECRET}@localhost/homes"]
)
def test_a_concealed_name_is_no_default_for_the_model(location):
    with pytest.raises(InputError, match="Give --name") as caught:
        run_name(Spec(data=location))
    assert SECRET not in str(caught.value)
    assert run_name(Spec(data=location, name="homes")) == "homes"
    assert run_name(Spec(data=location, as_of="0.3"))


def test_a_token_opens_an_archive_and_is_not_displaced_by_netrc(
    web, read, clean, save, monkeypatch
):
    monkeypatch.setenv("NETRC", save("default login bob password other", "netrc"))
    assert read(f"http://{web}/private/homes.csv", token=SECRET).fingerprint == clean
    assert read(f"http://{web}/private/{TOKEN}/homes.csv").fingerprint == clean
    chained = f"zip://a.csv::simplecache::http://{web}/private/all.zip"
    assert read(chained, token=SECRET).fingerprint == clean


def test_the_proxies_of_the_environment_are_used(web, closed_port, read, clean, monkeypatch):
    down = f"127.0.0.1:{closed_port}"
    for name in ("http_proxy", "https_proxy", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for proxy in (f"http://{web}", web):
        monkeypatch.setenv("HTTP_PROXY", proxy)
        assert read(f"http://{down}/homes.csv").fingerprint == clean
    for login, status in (("", 407), (f"ann:{SECRET}@", 403)):
        monkeypatch.setenv("HTTPS_PROXY", f"http://{login}{web}")
        with pytest.raises(InputError, match=f"The proxy answered {status}") as caught:
            read(f"https://{down}/homes.csv")
        assert SECRET not in str(caught.value)
    monkeypatch.setenv("HTTP_PROXY", f"http://{down}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert read(f"http://{web}/homes.csv").fingerprint == clean


def test_any_dialect_that_sqlalchemy_has_is_a_database(read, homes, clean, tmp_path, monkeypatch):
    from sqlalchemy.dialects.sqlite import dialect

    monkeypatch.setitem(sa.dialects.registry.impls, "warehouse", lambda: dialect)
    with closing(sqlite3.connect(tmp_path / "homes")) as connection:
        homes.to_sql("homes", connection, index=False)
    assert read(f"warehouse:///{tmp_path}/homes", query="homes").fingerprint == clean


def test_a_query_or_a_table_gives_the_files_rows(database, read, clean):
    assert read(database, query="Homes").fingerprint == clean
    query = """SELECT * FROM "Homes" WHERE town LIKE '%o' AND town <> ':x';"""
    assert set(read(database, query=query).rows.inputs["town"]) == {"oslo", "san remo"}


def test_a_wrong_query_is_explained_and_changes_nothing(database, read, clean):
    for query, message in {
        None: 'Give --query.*"Homes"',
        "SELECT * FROM absent": "refused.*absent",
        'SELECT price, price FROM "Homes"': '2 columns are named "price"',
        'SELECT * FROM "Homes" WHERE rooms < 0': "no rows",
        'DELETE FROM "Homes" RETURNING *': "refused",
    }.items():
        with pytest.raises(InputError, match=message) as caught:
            read(database, query=query)
        assert caught.type is InputError
    assert read(database, query="Homes").fingerprint == clean


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_password_needs_no_escaping(database, postgres, read, clean, monkeypatch):
    monkeypatch.setenv("KEY", PASSWORD)
    for password in (PASSWORD, "${KEY}"):
        assert read(f"postgres://ann:{password}@{postgres}", query="Homes").fingerprint == clean
    with pytest.raises(InputError, match="password authentication failed") as caught:
        read(f"postgres://ann:wrong@{postgres}", query="Homes")
    assert caught.type is InputError


def test_an_sqlite_file_is_found_beside_its_spec_and_never_created(read, save, homes, tmp_path):
    with closing(sqlite3.connect(tmp_path / "my homes.db")) as connection:
        homes.to_sql("homes", connection, index=False)
    for data in ("my homes.db", "sqlite:///my homes.db"):
        spec = Spec.from_toml(save(f'data = "{data}"', "spec.toml"))
        assert len(read(spec.data, query="homes").rows) == 120
    with pytest.raises(InputError, match="No file"):
        read(tmp_path / "absent.db", query="homes")
    assert not (tmp_path / "absent.db").exists()


FLOW = """
import sys
from outsample_flows.orchestration.server import prefect_service
with prefect_service() as server:
  server.start()
  with server.in_use([]):
    from outsample_flows import train
    settings = {"target": "price", "trials": 1, "workers": 0}
    train.with_options(name="again")({"data": sys.argv[1], "token": sys.argv[2], **settings})
    for wrong in ({"data": sys.argv[3]}, {"data": sys.argv[1], "budgte": 1}, {"data": sys.argv[4]}):
        try:
            train(wrong | settings)
        except Exception as error:
            print("Refused:", error)
"""


def test_nothing_that_a_run_writes_holds_a_secret(web, outsample_with_databases):
    outsample = outsample_with_databases
    private = f"http://ann:{SECRET}@{web}/private/{TOKEN}/homes.csv?token={SECRET}"
    shown = [
        outsample("run", private, "--target", "price", "--trials", 2, "--workers", 0),
        outsample("predict", "models:/homes/1", private, "-o", "out.csv"),
        subprocess.run(
            [
                sys.executable,
                "-c",
                FLOW,
                f"http://{web}/private/export?key={SECRET}",
                SECRET,
                private.replace("homes", "absent"),
                f"unheard://ann:12/{SECRET}@{web}/homes",
            ],
            cwd=outsample.folder,
            capture_output=True,
            text=True,
        ),
    ]
    assert "Task: regression, because" in shown[0].stdout
    assert shown[2].stdout.count("Refused") == 3, shown[2].stderr
    lines = [line for done in shown for line in (done.stdout + done.stderr).splitlines()]
    assert [line for line in lines if SECRET in line] == []
    written = {path: path.read_bytes() for path in outsample.folder.rglob("*") if path.is_file()}
    assert {"mlflow.db", "prefect.db", "manifest.json"} <= {path.name for path in written}
    for database in ("mlflow.db", "prefect.db"):
        assert any(b"homes" in text for path, text in written.items() if database in path.name)
    assert [path for path, content in written.items() if SECRET.encode() in content] == []
    assert any(MOVED.encode() in content for content in written.values())
