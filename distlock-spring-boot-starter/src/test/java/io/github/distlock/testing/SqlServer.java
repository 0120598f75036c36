package io.github.distlock.testing;

import static io.github.distlock.testing.Conditions.eventually;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.util.FileSystemUtils;
import org.springframework.util.StringUtils;

/**
 * A new database on loopback. A test whose server is not installed is skipped, unless {@code -Ddatabases.required=true}. The
 * property {@code mysql.server} names MySQL's program, since MariaDB installs its own under the same name.
 */
public final class SqlServer implements AutoCloseable {
    private static final String INNODB_WAITS = "show global status like 'Innodb_row_lock_current_waits'";
    private static final boolean ROOT = System.getProperty("user.name").equals("root");

    private final String url;
    private final String waits;
    private final Runnable stop;
    private Supplier<Runnable> crash;

    private SqlServer(String url, String waits, Runnable stop) {
        this.url = url;
        this.waits = waits;
        this.stop = stop;
    }

    public static SqlServer h2() {
        String url = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
        return new SqlServer(
                url,
                "select 'waits', count(*) from information_schema.sessions where blocker_id is not null"
                        + " or executing_statement like 'insert into%'",
                () -> jdbc(url).execute("shutdown"));
    }

    /** A database that distlock has no dialect for. */
    public static SqlServer hsqldb(String concurrency) {
        String url = "jdbc:hsqldb:mem:" + UUID.randomUUID() + ";hsqldb.tx=" + concurrency;
        return new SqlServer(
                url,
                "select 'waits', count(*) from information_schema.system_sessions where latch_count > 0",
                () -> jdbc(url).execute("shutdown"));
    }

    /** Takes settings as name=value. */
    public static SqlServer postgres(String... settings) {
        File[] versions = requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
        Path server = find("PostgreSQL", "postgres", Stream.of(versions).map(version -> version + "/bin"));
        Path folder = newFolder();
        // It refuses to run as root.
        List<String> user =
                ROOT ? List.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups") : List.of();
        String data = "--pgdata=" + folder.resolve("data");
        complete(
                folder,
                user,
                server.resolveSibling("initdb"),
                data,
                "--username=test",
                "--auth=trust",
                "--no-sync",
                "--encoding=UTF8",
                "--locale=C");
        int port = Processes.freePort();
        Supplier<Process> process = () -> start(
                folder,
                user,
                server,
                "-D",
                folder.resolve("data"),
                "-p",
                port,
                "-h",
                "127.0.0.1",
                "-k",
                folder,
                Stream.of(settings).map(setting -> "--" + setting).toList());
        return awaitUp(
                "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=test&sslmode=disable",
                "select 'waits', count(*) from pg_stat_activity where wait_event_type = 'Lock'",
                process,
                "QUIT",
                folder);
    }

    /** Takes options of its command line. */
    public static SqlServer mariadb(String... options) {
        Path server = find("MariaDB", "mariadbd", Stream.of("/usr/sbin"));
        Path folder = newFolder();
        return innodb("mariadb", server, folder, folder, StringUtils.addStringToArray(options, "--skip-grant-tables"));
    }

    /** It starts more slowly, since it has the system tables. */
    public static SqlServer mariadbWithUsers() {
        Path server = find("MariaDB", "mariadbd", Stream.of("/usr/sbin"));
        Path folder = newFolder();
        Path data = folder.resolve("data");
        complete(
                folder,
                find("MariaDB", "mariadb-install-db", Stream.of()),
                "--no-defaults",
                "--datadir=" + data,
                "--tmpdir=" + folder,
                "--auth-root-authentication-method=normal",
                "--skip-test-db",
                "--skip-name-resolve",
                ROOT ? List.of("--user=root") : List.of());
        return innodb("mariadb", server, folder, data);
    }

    public static SqlServer mysql() {
        String server = System.getProperty("mysql.server");
        if (server == null) {
            Assumptions.abort("The MySQL tests need -Dmysql.server=<path of mysqld>");
        }
        Path folder = newFolder();
        Path data = folder.resolve("data");
        complete(
                folder,
                server,
                "--no-defaults",
                "--initialize-insecure",
                "--datadir=" + data,
                "--tmpdir=" + folder,
                ROOT ? List.of("--user=root") : List.of());
        return innodb(
                "mysql",
                Path.of(server),
                folder,
                data,
                "--loose-mysqlx=OFF",
                "--skip-log-bin",
                "--performance-schema=OFF");
    }

    public String url() {
        return url;
    }

    /** Ends the server's process at once, and gives what starts it again. */
    public Runnable crash() {
        return crash.get();
    }

    /** MariaDB counts too. */
    public boolean isMySql() {
        return waits.equals(INNODB_WAITS);
    }

    public int port() {
        return URI.create(url.substring("jdbc:".length())).getPort();
    }

    /** The same database, behind a relay. */
    public String urlAt(int port) {
        return url.replace(":" + port() + "/", ":" + port + "/");
    }

    /** Each statement has a connection of its own, and takes part in no transaction. */
    public JdbcTemplate jdbc() {
        return jdbc(url);
    }

    /** Waits until this many statements wait for a row. */
    public void awaitWaiting(int count) {
        eventually(() -> assertThat(jdbc().query(waits, (row, number) -> row.getInt(2)))
                .as("statements that wait for a row")
                .containsExactly(count));
    }

    @Override
    public void close() {
        stop.run();
    }

    /** Each has its own folder for temporary tables, since a server that starts deletes all that it finds there. */
    private static SqlServer innodb(String driver, Path server, Path folder, Path data, String... options) {
        int port = Processes.freePort();
        Supplier<Process> process = () -> start(
                folder,
                server,
                "--no-defaults",
                "--datadir=" + data,
                "--tmpdir=" + folder,
                "--port=" + port,
                "--bind-address=127.0.0.1",
                "--socket=" + folder.resolve("socket"),
                "--innodb-flush-log-at-trx-commit=0",
                "--character-set-server=utf8mb4",
                ROOT ? List.of("--user=root") : List.of(),
                List.of(options));
        String url =
                "jdbc:%s://127.0.0.1:%d/bank?user=root&createDatabaseIfNotExist=true&allowPublicKeyRetrieval=true&useSSL=false";
        return awaitUp(url.formatted(driver, port), INNODB_WAITS, process, "KILL", folder);
    }

    private static SqlServer awaitUp(
            String url, String waits, Supplier<Process> start, String stopSignal, Path folder) {
        AtomicReference<Process> process = new AtomicReference<>();
        Runnable up = () -> {
            process.set(start.get());
            eventually(() -> jdbc(url).execute("select 1"));
        };
        Runnable down = () -> {
            Processes.signal(stopSignal, process.get());
            process.get().onExit().join();
        };
        up.run();
        SqlServer server = new SqlServer(url, waits, () -> {
            down.run();
            FileSystemUtils.deleteRecursively(folder.toFile());
        });
        server.crash = () -> {
            down.run();
            return up;
        };
        return server;
    }

    private static JdbcTemplate jdbc(String url) {
        return new JdbcTemplate(new DriverManagerDataSource(url));
    }

    private static Path find(String product, String program, Stream<String> usualFolders) {
        Optional<Path> found = Stream.concat(Stream.of(System.getenv("PATH").split(File.pathSeparator)), usualFolders)
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .findFirst();
        assertThat(found.isEmpty() && Boolean.getBoolean("databases.required"))
                .as("%s is required, but there is none", product)
                .isFalse();
        return found.orElseGet(
                () -> Assumptions.abort("The " + product + " tests need " + program + " to be installed"));
    }

    /** Not under target, which another user may be unable to reach, and whose path may be too long for a socket. */
    private static Path newFolder() {
        try {
            Path folder = Files.createTempDirectory("distlock-");
            return ROOT ? Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx")) : folder;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void complete(Path folder, Object... command) {
        assertThat(start(folder, command).onExit().join().exitValue())
                .as("the status of %s, whose log is in %s", Arrays.toString(command), folder)
                .isZero();
    }

    private static Process start(Path folder, Object... words) {
        List<String> command = Stream.of(words)
                .flatMap(word -> word instanceof List<?> several ? several.stream() : Stream.of(word))
                .map(String::valueOf)
                .toList();
        return Processes.start(new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile()));
    }
}
