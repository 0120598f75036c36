-- distlock's tables, for MySQL and MariaDB.
-- With another distlock.jdbc.table-prefix, put that at the start of each name. Times are milliseconds since 1970.

create table if not exists distlock_fence (
    id varchar(64) primary key,
    name varchar(255) not null,
    token bigint not null,
    used_at bigint not null,
    index age (used_at)
) engine = InnoDB character set ascii collate ascii_bin;

create table if not exists distlock_idempotency (
    id varchar(64) primary key,
    name varchar(255) not null,
    token bigint not null,
    fingerprint varchar(64) not null,
    result mediumblob,
    fields mediumblob,
    expires_at bigint not null,
    index age (expires_at)
) engine = InnoDB character set ascii collate ascii_bin;
