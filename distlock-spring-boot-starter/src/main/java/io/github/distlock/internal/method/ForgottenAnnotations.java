package io.github.distlock.internal.method;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Types;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.AnnotationVisitor;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;

/** Refuses a composed annotation that has one of ours inside, but that the JVM forgets for want of a retention. */
final class ForgottenAnnotations {
    private final List<String> ours;
    private final Map<String, List<Use>> usesByClass = new ConcurrentHashMap<>();

    /** @param member a dot and the method's name, or blank for the class itself */
    private record Use(String annotation, boolean retained, String member) {}

    ForgottenAnnotations(List<String> ours) {
        this.ours = ours;
    }

    void refuseIn(Class<?> beanClass) {
        Types.hierarchy(beanClass)
                .forEach(type -> usesIn(Type.getInternalName(type), type)
                        .forEach(use -> follow(use, null, type.getName() + use.member(), type, new HashSet<>())));
    }

    private void follow(Use use, @Nullable Use lostOutside, String place, Class<?> type, Set<Object> seen) {
        Use lost = use.retained() ? lostOutside : use;
        if (lost != null && ours.contains(use.annotation())) {
            throw new SetupException(
                    "@" + lost.annotation().replace('/', '.') + " on " + place
                            + " is not kept at run time, so the annotation inside it does not apply",
                    "Give it @Retention(RetentionPolicy.RUNTIME)");
        }
        if (seen.add(List.of(use.annotation(), lost == null))) {
            usesIn(use.annotation(), type).forEach(inner -> follow(inner, lost, place, type, seen));
        }
    }

    private List<Use> usesIn(String name, Class<?> neighbour) {
        return ClassFiles.isPlatform(name)
                ? List.of()
                : usesByClass.computeIfAbsent(name, absent -> read(name, neighbour));
    }

    private static List<Use> read(String name, Class<?> neighbour) {
        List<Use> uses = new ArrayList<>();
        ClassVisitor visitor = new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public @Nullable AnnotationVisitor visitAnnotation(String descriptor, boolean visible) {
                return add(descriptor, visible, "");
            }

            @Override
            public MethodVisitor visitMethod(
                    int access, String method, String descriptor, String signature, String[] exceptions) {
                return new MethodVisitor(api) {
                    @Override
                    public @Nullable AnnotationVisitor visitAnnotation(String descriptor, boolean visible) {
                        return add(descriptor, visible, "." + method);
                    }
                };
            }

            private @Nullable AnnotationVisitor add(String descriptor, boolean visible, String member) {
                uses.add(new Use(Type.getType(descriptor).getInternalName(), visible, member));
                return null;
            }
        };
        ClassFiles.read(name, neighbour, visitor, ClassReader.SKIP_CODE);
        return uses;
    }
}
