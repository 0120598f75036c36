package io.github.distlock.internal.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import java.lang.reflect.Proxy;
import java.util.List;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;

/** Beans that are JDK proxies, whose annotations are on their interface. */
class InterfaceProxyIT extends OnRedis {
    @Test
    void aMappersMethodTakesItsLock() {
        App app = app(Database.class, MyBatis.class);
        Mapper mapper = app.context().getBean("mapper", Mapper.class);
        mapper.add(2);
        app().locks()
                .run(
                        LockOptions.key("add:2"),
                        held -> assertThatThrownBy(() -> mapper.add(2)).isInstanceOf(LockBusyException.class));
        assertThat(app.get(Database.Counter.class).read()).isEqualTo(2);
    }

    @Test
    void aMappersMethodRunsOnce() {
        App app = app(Database.class, MyBatis.class);
        app.context().getBean("mapper", Mapper.class).addOnce("id");
        app.context().getBean("mapper", Mapper.class).addOnce("id");
        assertThat(app.get(Database.Counter.class).read()).isOne();
    }

    @Test
    void aDefaultMethodsCallIsRefused() {
        assertThatThrownBy(() -> app(Database.class, MyBatis.class).get(CallingMapper.class))
                .hasStackTraceContaining("CallingMapper.add: addOne calls it through 'this'");
    }

    @Test
    void anInheritedMethodOfAnyProxyTakesItsLock() {
        Object proxy = Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Client.class},
                (self, method, args) -> switch (method.getName()) {
                    case "keys" -> LockContext.current().keys();
                    case "hashCode" -> 0;
                    default -> self == args[0];
                });
        assertThat(app(App.bean(Client.class, (Client) proxy)).get(Client.class).keys("a"))
                .containsExactly("a");
    }

    interface Keyed<T> {
        @DistributedLock(key = "#id")
        List<String> keys(T id);
    }

    interface Client extends Keyed<String> {}

    interface Mapper {
        @DistributedLock(key = "'add:' + #units", waitTime = "0s")
        @Update("update counter set n = n + #{units}")
        void add(int units);

        @Idempotent(name = "add", key = "#id")
        @Update("update counter set n = n + 1")
        int addOnce(String id);
    }

    interface CallingMapper extends Mapper {
        default void addOne() {
            add(1);
        }
    }

    static class MyBatis {
        @Bean
        SqlSessionFactoryBean sessions(DataSource source) {
            SqlSessionFactoryBean sessions = new SqlSessionFactoryBean();
            sessions.setDataSource(source);
            return sessions;
        }

        @Bean
        MapperFactoryBean<Mapper> mapper(SqlSessionFactory sessions) {
            MapperFactoryBean<Mapper> mapper = new MapperFactoryBean<>(Mapper.class);
            mapper.setSqlSessionFactory(sessions);
            return mapper;
        }

        @Bean
        @Lazy
        MapperFactoryBean<CallingMapper> calling(SqlSessionFactory sessions) {
            MapperFactoryBean<CallingMapper> mapper = new MapperFactoryBean<>(CallingMapper.class);
            mapper.setSqlSessionFactory(sessions);
            return mapper;
        }
    }
}
