package io.github.distlock.internal.method;

import java.io.IOException;
import java.io.InputStream;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.log.LogAccessor;

/** Reads what reflection does not show of a bean's class. */
public final class ClassFiles {
    private ClassFiles() {}

    /** Shows the visitor nothing of a class whose bytes cannot be read, as in a native image. */
    public static void read(String internalName, Class<?> neighbour, ClassVisitor visitor, int flags) {
        try (InputStream bytes = new ClassPathResource("/" + internalName + ".class", neighbour).getInputStream()) {
            new ClassReader(bytes).accept(visitor, flags | ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
        } catch (IOException e) {
            new LogAccessor(ClassFiles.class).debug(e, "Cannot read " + internalName);
        }
    }

    /** Whether the class is the JDK's or Spring's. */
    static boolean isPlatform(String internalName) {
        return internalName.startsWith("java/") || internalName.startsWith("org/springframework/");
    }
}
