package io.github.distlock.sample.shop;

import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Size;
import java.util.Map;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** A hundred coupons, one for each user. */
@RestController
class CouponController implements InitializingBean {
    private final CouponScripts scripts;

    enum Claim {
        CLAIMED,
        ALREADY_CLAIMED,
        SOLD_OUT
    }

    /** The braces keep both keys in one cluster slot. */
    @LuaScripts
    interface CouponScripts {
        @AtomicLua(source = "redis.call('SETNX', KEYS[1], ARGV[1])", keys = "'{coupons}:left'", args = "#coupons")
        void loadIfAbsent(int coupons);

        @AtomicLua(
                script = "distlock/claim-once",
                keys = {"'{coupons}:left'", "'{coupons}:users'"},
                args = "#user")
        Claim claim(String user);
    }

    CouponController(CouponScripts scripts) {
        this.scripts = scripts;
    }

    @Override
    public void afterPropertiesSet() {
        scripts.loadIfAbsent(100);
    }

    @PostMapping("/coupons")
    Map<String, Claim> claim(@RequestParam @NotBlank @Size(max = 100) String user) {
        return Map.of("result", scripts.claim(user));
    }
}
