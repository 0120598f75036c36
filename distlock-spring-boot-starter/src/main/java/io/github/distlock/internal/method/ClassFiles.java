package io.github.distlock.internal.method;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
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

    /** Whether any code of the class calls a method of this name. */
    public static boolean calls(Class<?> type, String method) {
        Set<String> called = new HashSet<>();
        MethodVisitor code = new MethodVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
                called.add(name);
            }
        };
        ClassVisitor methods = new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public MethodVisitor visitMethod(
                    int access,
                    String name,
                    String descriptor,
                    @Nullable String signature,
                    String @Nullable [] exceptions) {
                return code;
            }
        };
        read(type.getName().replace('.', '/'), type, methods, 0);
        return called.contains(method);
    }

    /** Whether the class is the JDK's or Spring's. */
    public static boolean isPlatform(String internalName) {
        return internalName.startsWith("java/") || internalName.startsWith("org/springframework/");
    }
}
