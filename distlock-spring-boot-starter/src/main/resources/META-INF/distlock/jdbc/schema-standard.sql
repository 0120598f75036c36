-- distlock's tables, in standard SQL. Change a type that your database lacks.
-- With another distlock.jdbc.table-prefix, put that at the start of each name. Times are milliseconds since 1970.

create table distlock_fence (
    id varchar(64) not null primary key,
    name varchar(255) not null,
    token numeric(19) not null,
    used_at numeric(19) not null
);

create index distlock_fence_age on distlock_fence (used_at);

create table distlock_idempotency (
    id varchar(64) not null primary key,
    name varchar(255) not null,
    token numeric(19) not null,
    fingerprint varchar(64) not null,
    result blob,
    fields blob,
    expires_at numeric(19) not null
);

create index distlock_idempotency_age on distlock_idempotency (expires_at);
