package io.github.distlock.internal.idempotency.fingerprint;

import io.github.distlock.internal.method.ClassFiles;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;

/** Follows a servlet request through the class files, to the methods that it is passed to. It cannot follow a call through an interface. */
final class BodyReads extends MethodVisitor {
    private static final Pattern READ = Pattern.compile(".*(ServletRequest|RequestWrapper)\\.get(InputStream|Reader)");

    private final Class<?> neighbour;
    private final Set<String> followed = new HashSet<>();
    private boolean found;

    private BodyReads(Class<?> neighbour) {
        super(SpringAsmInfo.ASM_VERSION);
        this.neighbour = neighbour;
    }

    /** Whether the method is seen to read its request's body. */
    static boolean existIn(Method method) {
        BodyReads reads = new BodyReads(method.getDeclaringClass());
        reads.follow(
                Type.getInternalName(method.getDeclaringClass()), method.getName() + Type.getMethodDescriptor(method));
        return reads.found;
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        found |= READ.matcher(owner + "." + name).matches();
        follow(owner, name + descriptor);
    }

    private void follow(String owner, String method) {
        if (!method.contains("ServletRequest;")
                || ClassFiles.isPlatform(owner)
                || !followed.add(owner + "." + method)) {
            return;
        }
        ClassVisitor declaration = new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
            /** Where to look next, unless this class declares the method. */
            private @Nullable String parent;

            @Override
            public void visit(
                    int version,
                    int access,
                    String name,
                    @Nullable String signature,
                    @Nullable String superName,
                    String @Nullable [] interfaces) {
                parent = superName;
            }

            @Override
            public @Nullable MethodVisitor visitMethod(
                    int access,
                    String name,
                    String descriptor,
                    @Nullable String signature,
                    String @Nullable [] exceptions) {
                if (!method.equals(name + descriptor)) {
                    return null;
                }
                parent = null;
                return BodyReads.this;
            }

            @Override
            public void visitEnd() {
                if (parent != null) {
                    follow(parent, method);
                }
            }
        };
        ClassFiles.read(owner, neighbour, declaration, 0);
    }
}
