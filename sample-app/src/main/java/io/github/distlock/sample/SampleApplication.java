package io.github.distlock.sample;

import io.github.distlock.sample.sellers.LocalServers;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.event.EventListener;
import org.springframework.context.support.GenericApplicationContext;

/** Starts the shop. */
@SpringBootApplication
public class SampleApplication {
    private static final Logger log = LoggerFactory.getLogger(SampleApplication.class);

    public static void main(String[] args) {
        System.setProperty("h2.bindAddress", "127.0.0.1");
        SpringApplication application = new SpringApplication(SampleApplication.class);
        ApplicationContextInitializer<GenericApplicationContext> localServers = LocalServers::reserve;
        application.addInitializers(localServers);
        application.run(args);
    }

    @EventListener
    void sayWhatToTry(ApplicationReadyEvent ready) {
        String url = "http://127.0.0.1:"
                + ready.getApplicationContext().getEnvironment().getProperty("local.server.port");
        log.info("Open {} or try: curl -X POST '{}/deduct_stock?strategy=lock&quantity=1'", url, url);
    }
}
