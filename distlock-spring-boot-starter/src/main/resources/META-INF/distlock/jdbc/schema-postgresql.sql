-- distlock's tables, for PostgreSQL.
-- With another distlock.jdbc.table-prefix, put that at the start of each name. Times are milliseconds since 1970.

create table if not exists distlock_fence (
    id varchar(64) primary key,
    name varchar(255) not null,
    token bigint not null,
    used_at bigint not null
);

create index if not exists distlock_fence_age on distlock_fence (used_at);

create table if not exists distlock_idempotency (
    id varchar(64) primary key,
    name varchar(255) not null,
    token bigint not null,
    fingerprint varchar(64) not null,
    result bytea,
    fields bytea,
    expires_at bigint not null
);

create index if not exists distlock_idempotency_age on distlock_idempotency (expires_at);
