package io.github.distlock.internal.idempotency.result;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import io.github.distlock.testing.App;
import java.io.IOException;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import tools.jackson.databind.json.JsonMapper;

/** Each Jackson, set up as Boot does. */
public enum Mappers {
    JACKSON_2,
    JACKSON_3;

    private static final ObjectMapper TWO = new ObjectMapper()
            .findAndRegisterModules()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
            .addMixIn(IgnoredFieldsTest.Foreign.class, IgnoredFieldsTest.HidesSecret.class);
    private static final JsonMapper THREE = JsonMapper.builder()
            .addMixIn(IgnoredFieldsTest.Foreign.class, IgnoredFieldsTest.HidesSecret.class)
            .build();

    public App.Setup bean() {
        return this == JACKSON_2 ? App.bean(ObjectMapper.class, TWO) : App.bean(JsonMapper.class, THREE);
    }

    Results results(String... applicationPackages) {
        return results(false, applicationPackages);
    }

    Results results(boolean storesHidden, String... applicationPackages) {
        DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
        if (applicationPackages.length > 0) {
            AutoConfigurationPackages.register(beans, applicationPackages);
        }
        beans.registerSingleton("mapper", this == JACKSON_2 ? TWO : THREE);
        return new Results(beans, storesHidden);
    }

    /** The HTTP body, or null if the mapper cannot write the value. */
    String body(Object value) {
        try {
            return this == JACKSON_2 ? TWO.writeValueAsString(value) : THREE.writeValueAsString(value);
        } catch (IOException | RuntimeException e) {
            return null;
        }
    }
}
