package io.github.distlock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lua.LuaCall;
import io.github.distlock.scanned.ShopMapper;
import io.github.distlock.scanned.ShopScripts;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import java.util.List;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.annotation.MapperScan;
import org.redisson.api.RedissonClient;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Other starters that look at the same Redis or at the same interfaces. */
class NeighboursIT extends OnRedis {
    @ImportAutoConfiguration(DataRedisAutoConfiguration.class)
    static class SpringData {}

    @MapperScan(basePackageClasses = ShopScripts.class)
    static class MyBatis {
        @Bean
        SqlSessionFactoryBean sessions(DataSource source) {
            SqlSessionFactoryBean sessions = new SqlSessionFactoryBean();
            sessions.setDataSource(source);
            return sessions;
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "redis.database=0",
                "redis.database=2",
                "spring.data.redis.port=",
                "spring.data.redis.url=redis://:other@127.0.0.1:",
                "spring.data.redis.cluster.nodes=127.0.0.1:"
            })
    void springDataUsesTheEmbeddedServerWhateverItsOwnSettingsSay(String setting) {
        App app = closing(new App(
                SpringData.class, "redis.mode=embedded", setting.matches(".*[=:]") ? setting + redis.port() : setting));

        app.get(StringRedisTemplate.class).opsForValue().set("stock", "7");

        assertThat(app.lua()
                        .execute(LuaCall.script("distlock/deduct").keys("stock").args(1), long.class))
                .isEqualTo(6);
        assertThat(redis.keys("*")).isEmpty();
    }

    @Test
    void inAnyOtherModeOrBesideAnOwnClientItKeepsItsSettings() {
        List<Object> own =
                List.of(SpringData.class, "spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + redis.port());
        App first = app(own);
        App second = closing(
                new App(own, "redis.mode=embedded", App.bean(RedissonClient.class, first.get(RedissonClient.class))));

        Stream.of(first, second)
                .forEach(app -> app.get(StringRedisTemplate.class).opsForValue().increment("n"));

        assertThat(redis.call("GET", "n")).isEqualTo("2");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBroadMapperScanLeavesAScriptsInterfaceAlone(boolean inApplicationsPackage) {
        App app = app(Database.class, MyBatis.class, (App.Setup) context -> AutoConfigurationPackages.register(
                context, inApplicationsPackage ? ShopScripts.class.getPackageName() : "elsewhere"));

        assertThat(app.get(ShopScripts.class).one()).isOne();
        assertThat(app.context().getBean("shopScripts", ShopScripts.class).one())
                .isOne();
        assertThat(app.get(ShopMapper.class).two()).isEqualTo(2);
    }
}
