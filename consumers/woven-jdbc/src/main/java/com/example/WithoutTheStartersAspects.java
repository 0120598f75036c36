package com.example;

import org.springframework.core.NestedExceptionUtils;
import org.springframework.util.Assert;

/** Runs with a weaver that reads the application's aop.xml alone, and fails unless start-up stops for that. */
public class WithoutTheStartersAspects {
    public static void main(String[] args) {
        String outcome = "It started";
        try {
            Consumer.main(args);
        } catch (RuntimeException e) {
            outcome = NestedExceptionUtils.getMostSpecificCause(e).getMessage();
        }
        Assert.state(outcome.contains("needs the starter's META-INF/aop.xml"), outcome);
    }
}
